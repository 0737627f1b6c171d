//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// listen starts a command on a free port, and returns it with its URL and what it printed up to then.
func listen(t *testing.T, args ...string) (process *exec.Cmd, url, printed string) {
	process = exec.CommandContext(t.Context(), "eddyq", append(args, "--web.listen-address=127.0.0.1:0", "--log.format=json")...)
	stderr, err := process.StderrPipe()
	if err := errors.Join(err, process.Start()); err != nil {
		t.Fatal(err)
	}
	for log := bufio.NewScanner(stderr); log.Scan(); printed += log.Text() + "\n" {
		var line struct{ Address string }
		if json.Unmarshal(log.Bytes(), &line) == nil && line.Address != "" {
			return process, "http://" + line.Address, printed
		}
	}
	t.Fatalf("no address was logged:\n%s", printed)
	return nil, "", ""
}

func TestServeStopsCleanlyOnASignal(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte("streams: {s: {columns: {n: int}}}\nqueries: [{name: q, sql: SELECT n FROM s}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		process, url, printed := listen(t, "serve", rules, "--storage.memory")
		if !strings.Contains(printed, "in memory") {
			t.Errorf("the log does not say where things are kept:\n%s", printed)
		}
		follower, err := http.Get(url + "/v1/queries/q/results")
		if err != nil {
			t.Fatal(err)
		}
		defer follower.Body.Close()

		// The client takes the body only once the handler asks for it, so the request is in flight at the signal.
		body, upload := io.Pipe()
		go func() {
			_, err := io.WriteString(upload, "n\n")
			for err = errors.Join(err, process.Process.Signal(signal)); err == nil; { // until it has stopped listening
				var ready *http.Response
				if ready, err = http.Head(url + "/-/ready"); err == nil {
					ready.Body.Close()
				}
			}
			_, err = io.WriteString(upload, "7\n")
			upload.CloseWithError(err)
		}()
		request, _ := http.NewRequest(http.MethodPost, url+"/v1/streams/s", body)
		request.Header.Set("Expect", "100-continue")
		answer, err := http.DefaultClient.Do(request)
		if err != nil || answer.StatusCode != http.StatusOK {
			t.Fatal(answer, err)
		}
		answer.Body.Close()
		if results, err := io.ReadAll(follower.Body); err != nil || !strings.HasSuffix(string(results), `"row":{"n":7}}`+"\n") {
			t.Errorf("after %v, the follower got %q, %v", signal, results, err)
		}
		http.DefaultClient.CloseIdleConnections()
		if err := process.Wait(); err != nil {
			t.Errorf("after %v: %v", signal, err)
		}
	}
}

func TestTheDemosCurlLineGivesResults(t *testing.T) {
	process, url, printed := listen(t, "demo")
	url += "/v1/queries/block_trade/results"
	if !strings.Contains(printed, "curl -N "+url) {
		t.Errorf("the demo printed:\n%s", printed)
	}
	follower, err := http.Get(url + "?after=0")
	if err != nil {
		t.Fatal(err)
	}
	defer follower.Body.Close()
	if line, err := bufio.NewReader(follower.Body).ReadString('\n'); !strings.Contains(line, `"sector":`) {
		t.Errorf("got %q, %v", line, err)
	}
	if err := errors.Join(process.Process.Signal(syscall.SIGTERM), process.Wait()); err != nil {
		t.Error(err)
	}
}
