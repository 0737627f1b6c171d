//go:build linux

// Package deploy tests the files that run and watch eddyq as a service, with the programs that read them.
package deploy

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Between them, these queries give every series that the dashboard and the alerts read.
const rules = `
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts, on_error: skip, source: {file: {path: trades.ndjson}}}
sinks:
  kept: {file: {path: dear.ndjson}}
views:
  - {name: latest, sql: "SELECT sym, price FROM trades [PARTITION BY sym ROWS 1]"}
queries:
  - {name: dear, sql: SELECT sym FROM trades WHERE price > 100, to: kept}
  - {name: rise, sql: "SELECT t.sym FROM trades t JOIN trades [RANGE 1m] w ON t.sym = w.sym AND t.price > w.price"}
`

// An installation is the unit, with its paths moved into a temporary folder.
type installation struct {
	root, unit string
	service    *exec.Cmd
	address    string
}

func TestAnInstallation(t *testing.T) {
	in := &installation{root: t.TempDir()}
	in.unit = strings.NewReplacer("/usr/local/bin", in.root, "/etc/eddyq", in.root, "/var/lib", in.root+"/lib").Replace(read(t, "eddyq.service"))
	run(t, "go", "build", "-o", in.root, "../cmd/eddyq")
	write(t, in.root, "rules.yaml", read(t, "rules.yaml"))
	in.start(t)

	t.Run("systemd takes the unit", func(t *testing.T) {
		analyze, path := need(t, "systemd-analyze"), write(t, in.root, "eddyq.service", in.unit)
		if said := run(t, analyze, "verify", "--man=no", path); strings.Contains(said, "eddyq") { // an unknown key is only a warning
			t.Error(said)
		}
		run(t, analyze, "security", "--offline=true", "--threshold=15", path)
	})
	t.Run("the manual's changes to the unit are sound", func(t *testing.T) {
		changes := matches(t, "(?s)```ini\n(.*?)```", read(t, "../docs/deploy.md"))[0]
		if said := run(t, need(t, "systemd-analyze"), "verify", "--man=no", write(t, in.root, "eddyq.service", in.unit+changes)); strings.Contains(said, "eddyq") {
			t.Error(said)
		}
		check(t, in.commands("ExecStart", "$EDDYQ_FLAGS", matches(t, `EDDYQ_FLAGS=(.*)"`, changes)[0]+" --help")[0].Run())
	})
	t.Run("a reload fails on a mistake", func(t *testing.T) {
		write(t, in.root, "rules.yaml", "stream: {}")
		if in.reload() == nil {
			t.Error("it succeeded")
		}
	})
	write(t, in.root, "rules.yaml", rules)
	check(t, in.reload())
	eventually(t, func() string {
		if answer := fetch(t, "http://"+in.address+"/v1/queries/dear", ""); !strings.Contains(answer, `"running"`) {
			return "after a reload: " + answer
		}
		return ""
	})
	t.Run("Prometheus has all that is asked of it", in.testMonitoring)
}

// commands returns those of one of the unit's settings, with its variables filled in.
func (in *installation) commands(setting string, variables ...string) (commands []*exec.Cmd) {
	for _, line := range regexp.MustCompile(`(?m)^`+setting+`=(.*)`).FindAllStringSubmatch(in.unit, -1) {
		words := strings.Fields(strings.NewReplacer(variables...).Replace(line[1]))
		commands = append(commands, exec.Command(words[0], words[1:]...))
	}
	return commands
}

// start does as systemd does for a unit of the type notify.
func (in *installation) start(t *testing.T) {
	socket := filepath.Join(in.root, "notify")
	notices, err := net.ListenPacket("unixgram", socket)
	check(t, err)
	defer notices.Close()
	in.service = in.commands("ExecStart", "$EDDYQ_FLAGS", "--web.listen-address 127.0.0.1:0")[0]
	in.service.Env = append(os.Environ(), "NOTIFY_SOCKET="+socket)
	in.address = launch(t, in.service, `msg=Listening address=(\S+)`)

	notice := make([]byte, 100)
	check(t, notices.SetDeadline(time.Now().Add(time.Minute)))
	if n, _, err := notices.ReadFrom(notice); string(notice[:n]) != "READY=1" {
		t.Fatalf("systemd was told %q, %v", notice[:n], err)
	}
}

func (in *installation) reload() error {
	for _, command := range in.commands("ExecReload", "$MAINPID", strconv.Itoa(in.service.Process.Pid)) {
		if err := command.Run(); err != nil {
			return err
		}
	}
	return nil
}

// launch runs a server until the test ends, and returns the address that it logs.
func launch(t *testing.T, server *exec.Cmd, listening string) string {
	stderr, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		check(t, server.Process.Signal(syscall.SIGTERM))
		check(t, server.Wait())
	})
	pattern, log := regexp.MustCompile(listening), ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); log += lines.Text() + "\n" {
		if found := pattern.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return found[1]
		}
	}
	t.Fatalf("%s logged no address:\n%s", server, log)
	return ""
}

// eventually tries until nothing is lacking. Neither a signal nor a scrape tells when it is done.
func eventually(t *testing.T, try func() (lacking string)) {
	t.Helper()
	deadline, pace := time.Now().Add(time.Minute), time.Tick(100*time.Millisecond)
	for lacking := try(); lacking != ""; lacking = try() {
		if (<-pace).After(deadline) {
			t.Fatal(lacking)
		}
	}
}

// fetch gets a URL, or posts a body to it.
func fetch(t *testing.T, url, body string) string {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(t, err)
	answer, err := http.DefaultClient.Do(request)
	check(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	check(t, err)
	return string(text)
}

func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	check(t, err)
	return path
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func write(t *testing.T, dir, name, content string) (path string) {
	path = filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
