package connecttest

import (
	"net"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A Process is a program that a test has started.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	output  transcript
	ended   chan struct{}
	err     error // once it has ended
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

// Launch starts a program that the test needs, as [Need] has it. It is killed when the test ends,
// and what it printed is shown if that has failed.
func Launch(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	return LaunchCommand(t, exec.Command(Need(t, program), args...))
}

// LaunchCommand is [Launch] for a command with its own folder, environment or input.
func LaunchCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = &p.output, &p.output
	check(t, command.Start())
	go func() {
		p.err = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.Kill(); strings.Contains(p.Log(), "WARNING: DATA RACE") {
			t.Errorf("%s has a data race", command)
		}
		if t.Failed() {
			t.Logf("%s printed:\n%s", command, p.Log())
		}
	})
	return p
}

// Log returns what the process has printed so far.
func (p *Process) Log() string {
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

// Kill ends the process as a crash would, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have ended
	<-p.ended
}

// Stop sends SIGTERM, and fails the test unless the process then ends with status 0.
func (p *Process) Stop() {
	p.t.Helper()
	check(p.t, p.command.Process.Signal(syscall.SIGTERM))
	check(p.t, p.Wait())
}

// Wait waits for the process to end, and returns what [exec.Cmd.Wait] does.
func (p *Process) Wait() error {
	p.t.Helper()
	Eventually(p.t, "the end of "+p.command.String(), p.HasEnded)
	return p.err
}

// AwaitLog waits until the process has printed a match of a pattern, and returns its last group, or all of it.
func (p *Process) AwaitLog(pattern string) string {
	p.t.Helper()
	var found []string
	wanted := regexp.MustCompile(pattern)
	p.Await("a match of "+pattern, func() bool {
		found = wanted.FindStringSubmatch(p.Log())
		return found != nil
	})
	return found[len(found)-1]
}

// AwaitListening waits until the process takes connections at HOST:PORT.
func (p *Process) AwaitListening(address string) {
	p.t.Helper()
	p.Await("a listener at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// Await is [Eventually], but gives up as soon as the process has ended.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		p.t.Helper()
		ended, held := p.HasEnded(), holds()
		if ended && !held {
			p.t.Fatalf("%s ended (%v) before %s", p.command, p.err, what)
		}
		return held
	})
}

// HasEnded reports whether the process has ended.
func (p *Process) HasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}
