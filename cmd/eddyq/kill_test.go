//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const killRules = `
streams: {s: {columns: {client: int, batch: int, n: int}}}
queries: [{name: totals, sql: "SELECT client, count(*) AS total FROM s [RANGE UNBOUNDED] GROUP BY client"}]
views: [{name: ends, sql: "SELECT client, batch FROM s WHERE n = 0"}]
`

const killClients, killBatch = 4, 50

// A load is some clients, each of which sends numbered batches one at a time, and sends again what got no answer.
type load struct {
	t            *testing.T
	acknowledged [killClients]int
	seen         string // what the view had at the last check
}

// until sends batches, calls interrupt after so many answers, and returns when the service no longer takes any.
func (l *load) until(url string, answers int, interrupt func()) {
	answered := make(chan struct{}, answers)
	var clients sync.WaitGroup
	for client := range killClients {
		clients.Go(func() {
			for l.send(url, client) {
				select {
				case answered <- struct{}{}:
				default:
				}
			}
		})
	}
	go func() {
		clients.Wait()
		close(answered)
	}()
	for range answers {
		if _, open := <-answered; !open {
			l.t.Fatal("the service stopped taking rows by itself")
		}
	}
	interrupt()
	clients.Wait()
}

func (l *load) send(url string, client int) bool {
	batch, body := l.acknowledged[client], []byte("client,batch,n\n")
	for n := range killBatch {
		body = fmt.Appendf(body, "%d,%d,%d\n", client, batch, n)
	}
	request, _ := http.NewRequest(http.MethodPost, url+"/v1/streams/s", strings.NewReader(string(body)))
	request.Header.Set("Idempotency-Key", fmt.Sprint(client, "-", batch))
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	if text, _ := io.ReadAll(answer.Body); answer.StatusCode != http.StatusOK {
		if answer.StatusCode != http.StatusServiceUnavailable {
			l.t.Errorf("%s: %s", answer.Status, text)
		}
		return false
	}
	l.acknowledged[client]++
	return true
}

func (l *load) get(url string) string {
	answer, err := http.Get(url)
	if err != nil {
		l.t.Fatal(err)
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != http.StatusOK {
		l.t.Fatalf("%s: %s, %v", url, text, err)
	}
	return string(text)
}

// check returns how many batches of each client a service has, once it has found each to be there once and whole.
func (l *load) check(url string) (batches [killClients]int) {
	var result struct {
		Seq int
		Row struct{ Client, Batch int }
	}
	stored, seq := l.get(url+"/v1/views/ends/results?after=0&follow=false"), 0
	for line := range strings.Lines(stored) {
		if seq++; json.Unmarshal([]byte(line), &result) != nil || result.Seq != seq || result.Row.Batch != batches[result.Row.Client] {
			l.t.Fatalf("result %d is %s after the batches %v", seq, line, batches)
		}
		batches[result.Row.Client]++
	}
	if !strings.HasPrefix(stored, l.seen) {
		l.t.Fatal("results that were read before the restart have changed")
	}
	var held struct{ Rows []struct{ Client, Total int } }
	if err := json.Unmarshal([]byte(l.get(url+"/v1/queries/totals/rows")), &held); err != nil {
		l.t.Fatal(err)
	}
	var totals [killClients]int
	for _, row := range held.Rows {
		totals[row.Client] = row.Total
	}
	for client, n := range batches {
		if totals[client] != n*killBatch {
			l.t.Fatalf("the totals are %v for the batches %v", totals, batches)
		}
	}
	l.seen = stored
	return batches
}

func newLoad(t *testing.T) (l *load, rules, dir string) {
	dir = t.TempDir()
	rules = filepath.Join(dir, "rules.yaml")
	if err := os.WriteFile(rules, []byte(killRules), 0o644); err != nil {
		t.Fatal(err)
	}
	return &load{t: t}, rules, dir
}

func TestKilledUnderLoad(t *testing.T) {
	l, rules, dir := newLoad(t)
	random, rounds := rand.New(rand.NewPCG(1, 1)), 9
	if testing.Short() {
		rounds = 4
	}
	for round := range rounds {
		process, url, _ := listen(t, "serve", rules, "--storage.path", filepath.Join(dir, "data"))
		for client, n := range l.check(url) {
			if sure := l.acknowledged[client]; n != sure && n != sure+1 {
				t.Fatalf("round %d: client %d has %d batches, and %d were acknowledged", round, client, n, sure)
			}
		}
		l.until(url, 10+random.IntN(100), func() {
			signal := syscall.SIGKILL
			if round%3 == 1 {
				signal = syscall.SIGTERM // which leaves a checkpoint for the next rounds to start from
			}
			if err := process.Process.Signal(signal); err != nil {
				t.Error(err)
			}
		})
		http.DefaultClient.CloseIdleConnections()
		if err := process.Wait(); (err == nil) != (round%3 == 1) {
			t.Fatalf("round %d ended with %v", round, err)
		}
	}
}

func TestBackupUnderLoad(t *testing.T) {
	l, rules, dir := newLoad(t)
	data, copied := filepath.Join(dir, "data"), filepath.Join(dir, "backups", "first")
	run := func(status int, want string, args ...string) {
		command := exec.CommandContext(t.Context(), "eddyq", args...)
		if printed, err := command.CombinedOutput(); command.ProcessState.ExitCode() != status || !strings.Contains(string(printed), want) {
			t.Errorf("%v: %v\n%s\nwant status %d and %q", args, err, printed, status, want)
		}
	}
	process, url, _ := listen(t, "serve", rules, "--storage.path", data)
	run(1, "in use by another process", "serve", rules, "--storage.path", data, "--web.listen-address=127.0.0.1:0")
	run(2, "is not empty", "backup", data, "--url", url)

	var before [killClients]int
	for client := range before {
		l.send(url, client)
		before[client] = l.acknowledged[client]
	}
	l.until(url, 20, func() {
		run(0, "Copied", "backup", copied, "--url", url)
		_ = process.Process.Kill() // if it has ended already, the backup failed too
	})
	_ = process.Wait() // it was killed

	process, url, _ = listen(t, "serve", rules, "--storage.path", copied)
	total := 0
	for client, n := range l.check(url) {
		if total += n - before[client]; n < before[client] {
			t.Errorf("the backup has %d batches of client %d, want %d at least", n, client, before[client])
		}
	}
	if total < 20 {
		t.Errorf("the backup has %d of the 20 batches that were acknowledged just before it", total)
	}
	http.DefaultClient.CloseIdleConnections()
	if err := errors.Join(process.Process.Signal(syscall.SIGTERM), process.Wait()); err != nil {
		t.Error(err)
	}
}
