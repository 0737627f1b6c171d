//go:build unix

package examples

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A terminal runs a page's commands in bash. The page's service gets a free port, and no command is sent anywhere else.
type terminal struct {
	t       *testing.T
	dir     string
	place   string // in the page
	printed bytes.Buffer

	address   string // of the service, while one runs
	service   *job
	followers []func() // each waits for one to end, and checks what it printed
}

func newTerminal(t *testing.T) *terminal { return &terminal{t: t, dir: t.TempDir()} }

func (term *terminal) fail(format string, args ...any) {
	term.t.Helper()
	term.t.Fatalf(term.place+": "+format, args...)
}

func (term *terminal) save(name, text string) {
	path := filepath.Join(term.dir, name)
	check(term.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(term.t, os.WriteFile(path, []byte(text), 0o644))
}

var (
	// Builds, benchmarks and administration would take too long, or change the machine.
	onlyInspected = regexp.MustCompile(`^(go|git|sudo|cd) |\.example\.com`)
	startsService = regexp.MustCompile(`^eddyq (serve|demo)\b`)
	endsAtOnce    = regexp.MustCompile(`--rules|--storage.undo-migration`)
	callsService  = regexp.MustCompile(`\bcurl |eddyq backup`)
	usualAddress  = regexp.MustCompile(`(localhost|127\.0\.0\.1):8339`)
	printsResults = regexp.MustCompile(`^eddyq (run|query) (?:'[^']*'|[^'|>])*$`)
	watches       = regexp.MustCompile(`^watch -n\d+ "(.*)"$`)
	finite        = strings.NewReplacer("tail -f ", "cat ", "go run ./cmd/eddyq ", "eddyq ")
)

// enter runs a command. It must print what is shown, or else succeed.
func (term *terminal) enter(command string, shown *string) {
	command = watches.ReplaceAllString(finite.Replace(command), "$1")
	switch {
	case onlyInspected.MatchString(command) && shown == nil:
		term.inspect(command)
		return
	case startsService.MatchString(command) && !endsAtOnce.MatchString(command):
		term.startService(command)
		return
	case callsService.MatchString(command):
		command = strings.Replace(command, "eddyq backup", "eddyq backup --url localhost:8339", 1)
		if term.service == nil || !usualAddress.MatchString(command) {
			term.fail("%s: no service of this page listens there", command)
		}
		command = usualAddress.ReplaceAllString(command, term.address)
	case shown != nil && printsResults.MatchString(command) && !strings.Contains(command, "--format"):
		command += " --format table" // as on a real terminal
	}
	if strings.HasPrefix(command, "curl -N ") {
		term.follow(command, shown)
		return
	}
	if shown == nil && !strings.Contains(command, " --fail ") {
		command = strings.ReplaceAll(command, "curl ", "curl --fail-with-body ")
	}
	got, err := term.start(command).wait()
	term.printed.WriteString(got)
	if got = strings.TrimSpace(got); shown == nil && err != nil {
		term.fail("%s: %v\n%s", command, err, got)
	} else if shown != nil && pattern(*shown).FindString(got) != got || shown != nil && got == "" && strings.TrimSpace(*shown) != "" {
		term.fail("%s printed\n%s\nand not%s", command, got, *shown)
	}
}

func (term *terminal) startService(command string) {
	term.stopService()
	command, _, _ = strings.Cut(command, " #")
	term.service = term.start("exec " + command + " --web.listen-address 127.0.0.1:0")
	if term.address = term.service.await(`msg=Listening address=(\S+)`); term.address == "" {
		term.fail("%s did not start:\n%s", command, &term.service.seen)
	}
}

// follow leaves curl running, as in another window, once the headers have told it that it has its place.
func (term *terminal) follow(command string, shown *string) {
	place, follower := term.place, term.start(strings.Replace(command, "curl", "curl --dump-header /dev/stderr", 1))
	if follower.await(`^HTTP/\S+ (\d+)`) != "200" {
		term.fail("%s was refused:\n%s", command, &follower.seen)
	}
	term.followers = append(term.followers, func() {
		got, err := follower.wait()
		if term.printed.WriteString(got); err != nil || shown != nil && !pattern(*shown).MatchString(got) {
			term.t.Errorf("%s: %s did not print what is shown, but\n%s%v", place, command, got, err)
		}
	})
}

// stopService also ends the followers, after they have had every result.
func (term *terminal) stopService() {
	if term.service == nil {
		return
	}
	check(term.t, term.service.Process.Signal(syscall.SIGTERM))
	log, err := term.service.wait()
	if term.printed.WriteString(log); err != nil {
		term.fail("the service ended with %v:\n%s", err, log)
	}
	for _, finish := range term.followers {
		finish()
	}
	term.service, term.followers = nil, nil
}

// A job is a command that has started, with both its outputs in one.
type job struct {
	*exec.Cmd
	output *bufio.Reader
	seen   strings.Builder
}

func (term *terminal) start(command string) *job {
	ctx, cancel := context.WithTimeout(term.t.Context(), 2*time.Minute)
	term.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", `curl() { command curl -q -sS "$@"; }; `+command)
	path := filepath.Dir(build(term.t)) + ":" + os.Getenv("PATH")
	cmd.Dir, cmd.Env = term.dir, []string{"PATH=" + path, "HOME=" + term.dir, "TMPDIR=" + term.dir}
	output, err := cmd.StdoutPipe()
	check(term.t, err)
	cmd.Stderr = cmd.Stdout
	check(term.t, cmd.Start())
	return &job{Cmd: cmd, output: bufio.NewReader(output)}
}

// await reads up to a line that matches, and returns the pattern's group, or "" if the job ends first.
func (j *job) await(pattern string) string {
	for wanted := regexp.MustCompile(pattern); ; {
		line, err := j.output.ReadString('\n')
		j.seen.WriteString(line)
		if found := wanted.FindStringSubmatch(line); found != nil {
			return found[1]
		} else if err != nil {
			return ""
		}
	}
}

func (j *job) wait() (printed string, err error) {
	_, _ = io.Copy(&j.seen, j.output) // Wait tells what went wrong
	return j.seen.String(), j.Wait()
}

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
		check(t, err)
	}
}
