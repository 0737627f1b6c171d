package bench

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"
)

var diskRows = flag.Int("disk-rows", 10_000_000, "the rows in the DISK window, of 200 bytes each")

const diskRules = `
CREATE INPUT STREAM orders (ts timestamp, id int, account int, total int, note string) TIME ts;
CREATE INPUT STREAM ids (ts timestamp, id int) TIME ts;
CREATE INPUT STREAM bands (ts timestamp, account int, low int) TIME ts;
CREATE DISK MATERIALIZED WINDOW past AS orders [RANGE 90 DAYS];
CREATE INDEX by_id ON past USING HASH (id);
CREATE INDEX by_total ON past USING BTREE (account, total);
`

const diskQueries = `
SELECT p.total, p.note FROM ids i JOIN past p ON p.id = i.id INTO found;
SELECT p.id, p.note FROM bands b JOIN past p ON p.account = b.account AND p.total BETWEEN b.low AND b.low + 9 INTO banded;
`

// A child is the real program, serving a data folder, so that the system can tell its memory.
type child struct {
	b       *testing.B
	process *exec.Cmd
	url     string
}

func startChild(b *testing.B, program, data string) *child {
	c := &child{b: b, process: exec.Command(program, "serve", "--storage.path", data, "--web.listen-address", "127.0.0.1:0")}
	log, err := c.process.StderrPipe()
	c.check(err)
	c.check(c.process.Start())
	b.Cleanup(c.kill)
	lines := bufio.NewScanner(log)
	for c.url == "" && lines.Scan() {
		if address := regexp.MustCompile(`127\.0\.0\.1:[1-9]\d*`).FindString(lines.Text()); address != "" {
			c.url = "http://" + address
		}
	}
	go func() { _, _ = io.Copy(os.Stderr, log) }()
	return c
}

func (c *child) kill() {
	_ = c.process.Process.Kill() // it may have ended already
	_ = c.process.Wait()
}

func (c *child) check(err error) {
	if c.b.Helper(); err != nil {
		c.b.Fatal(err)
	}
}

func (c *child) call(method, path string, body []byte) []byte {
	request, err := http.NewRequestWithContext(c.b.Context(), method, c.url+path, bytes.NewReader(body))
	c.check(err)
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if c.check(err); response.StatusCode != http.StatusOK {
		c.b.Fatalf("%s %s: %s %s", method, path, response.Status, answer)
	}
	return answer
}

// number returns the number that follows a word in some text.
func (c *child) number(text []byte, word string) float64 {
	found := regexp.MustCompile(`(?m)^` + word + `\s+(\S+)`).FindSubmatch(text)
	if found == nil {
		c.b.Fatalf("there is no %s", word)
	}
	n, err := strconv.ParseFloat(string(found[1]), 64)
	c.check(err)
	return n
}

// peak returns the most megabytes that the process has had resident.
func (c *child) peak() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.process.Process.Pid))
	c.check(err)
	return c.number(status, "VmHWM:") * 1024 / 1e6
}

// send posts n lines of CSV in batches, checks how many results each gives, and returns their rate.
func (c *child) send(stream, header string, n, results int, line func(text []byte, i int) []byte) float64 {
	count := func() int { return int(c.number(c.call(http.MethodGet, "/metrics", nil), "eddyq_results_total")) }
	before, start := count(), time.Now()
	var body []byte
	for i := 0; i < n; {
		body = append(append(body[:0], header...), '\n')
		for end := min(i+batchRows, n); i < end; i++ {
			body = append(line(body, i), '\n')
		}
		c.call(http.MethodPost, "/v1/streams/"+stream, body)
	}
	rate := float64(n) / time.Since(start).Seconds()
	// The last row's instant is still open.
	if got := count() - before; got != (n-1)*results {
		c.b.Fatalf("%d rows of %s gave %d results", n, stream, got)
	}
	return rate
}

// BenchmarkDiskWindow fills a DISK window, kills the service, and looks rows up at random in what it recovers.
func BenchmarkDiskWindow(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads the resident size from /proc")
	}
	program := filepath.Join(b.TempDir(), "eddyq")
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/eddyq").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	const (
		accounts, lookups = 1000, 100_000
		began             = 1_700_000_000_000 // milliseconds
	)
	// Neighbouring rows lie far apart in both indexes.
	n, draws := *diskRows, rand.NewChaCha8([32]byte{})
	random, idOf := rand.New(draws), func(i int) uint64 { return uint64(i) * 0x9e3779b97f4a7c15 << 1 >> 1 }
	for b.Loop() {
		data := b.TempDir()
		c := startChild(b, program, data)
		c.call(http.MethodPost, "/v1/sql", []byte(diskRules))
		b.ReportMetric(c.send("orders", "ts,id,account,total,note", n, 0, func(text []byte, i int) []byte {
			var note [126]byte
			_, _ = draws.Read(note[:]) // it cannot fail
			text = fmt.Appendf(text, "%d,%d,%d,%d,", began+i, idOf(i), i%accounts, i/accounts*7919%(n/accounts))
			return base64.StdEncoding.AppendEncode(text, note[:])
		}), "rows/s")
		b.ReportMetric(c.peak(), "filling-MB")

		c.kill()
		start := time.Now()
		c = startChild(b, program, data)
		c.call(http.MethodPost, "/v1/sql", []byte(diskQueries))
		b.ReportMetric(time.Since(start).Seconds(), "restart-s")
		c.call(http.MethodPost, "/v1/streams/orders", fmt.Appendf(nil, "ts,id,account,total,note\n%d,,,,\n", began+n+lookups))
		b.ReportMetric(c.send("ids", "ts,id", lookups, 1, func(text []byte, i int) []byte {
			return fmt.Appendf(text, "%d,%d", began+n+i, idOf(random.IntN(n)))
		}), "hash-lookups/s")
		b.ReportMetric(c.send("bands", "ts,account,low", lookups/10, 10, func(text []byte, i int) []byte {
			return fmt.Appendf(text, "%d,%d,%d", began+n+i, random.IntN(accounts), random.IntN(n/accounts-9))
		}), "range-lookups/s")
		b.ReportMetric(c.peak(), "lookups-MB")
		c.kill()
		b.ReportMetric(float64(sizeOf(b, filepath.Join(data, "keys")))/1e6, "disk-MB")
	}
	b.ReportMetric(0, "ns/op")
}

func sizeOf(b *testing.B, folder string) (size int64) {
	err := filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return size
}
