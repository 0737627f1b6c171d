// Package natstest runs real NATS servers for tests, on loopback. Each is a process, so that it can be killed:
// the test's own binary, whose TestMain must call [Main] first.
package natstest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect/porttest"
)

const (
	configVariable = "NATSTEST_CONFIG"
	patience       = 30 * time.Second
)

// Main runs a server and never returns, if the process was started as one.
func Main() {
	path := os.Getenv(configVariable)
	if path == "" {
		return
	}
	if err := serve(path); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve prints the server's URL, and answers questions until standard input ends, as it does when the test dies.
func serve(path string) error {
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		return err
	}
	options.NoSigs = true
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	if s.Start(); !s.ReadyForConnections(patience) {
		return fmt.Errorf("the server was not ready in %v", patience)
	}
	fmt.Printf("nats://%s\n", s.Addr())
	questions := bufio.NewScanner(os.Stdin)
	for questions.Scan() {
		fmt.Println(answer(s, questions.Text()))
	}
	return questions.Err()
}

// A Server has JetStream, and keeps its address and its files when it is started again.
type Server struct {
	URL  string
	Name string

	t              testing.TB
	folder, config string
	process        *exec.Cmd
	questions      io.Writer
	answers        *bufio.Reader
}

// Start starts a server, with more lines for its configuration file. It is killed when the test ends.
func Start(t testing.TB, config ...string) *Server {
	t.Helper()
	return start(t, "alone", strings.Join(config, "\n"))
}

func start(t testing.TB, name, config string) *Server {
	t.Helper()
	s := &Server{URL: fmt.Sprint("nats://127.0.0.1:", porttest.Free(t)), Name: name, t: t, folder: t.TempDir(), config: config}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Cluster starts three servers, and returns once they have chosen a leader. The configuration must need no login.
func Cluster(t testing.TB, config ...string) (servers []*Server) {
	t.Helper()
	var addresses, routes []string
	for range 3 {
		address := fmt.Sprint("127.0.0.1:", porttest.Free(t))
		addresses, routes = append(addresses, address), append(routes, fmt.Sprintf(`"nats://%s"`, address))
	}
	for i, address := range addresses {
		servers = append(servers, start(t, fmt.Sprint("n", i), fmt.Sprintf("cluster {name: test, listen: %q, routes: [%s]}\n%s",
			address, strings.Join(routes, ", "), strings.Join(config, "\n"))))
	}
	js := servers[0].JetStream()
	defer js.Conn().Close()
	// Only a leader that knows all three can place this.
	Retry(t, func(ctx context.Context) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "natstest", Replicas: len(servers), Storage: jetstream.MemoryStorage})
		return err
	})
	if err := js.DeleteStream(t.Context(), "natstest"); err != nil {
		t.Fatal(err)
	}
	return servers
}

// Retry repeats a request until it succeeds. Each try is short, as a cluster without a leader answers nothing.
func Retry(t testing.TB, request func(context.Context) error) {
	t.Helper()
	pace := time.NewTicker(20 * time.Millisecond)
	defer pace.Stop()
	for deadline := time.Now().Add(patience); ; <-pace.C {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		err := request(ctx)
		if cancel(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// URLs returns the address of each server.
func URLs(servers []*Server) (urls []string) {
	for _, s := range servers {
		urls = append(urls, s.URL)
	}
	return urls
}

// Kill ends the server with no warning, if it is running.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait() // which reports the signal
		s.process = nil
	}
}

// Restart kills the server if it is running, starts it, and returns once it takes connections.
func (s *Server) Restart() {
	s.t.Helper()
	check := func(err error) {
		if s.t.Helper(); err != nil {
			s.t.Fatal(err)
		}
	}
	s.Kill()
	path, log := filepath.Join(s.folder, "server.conf"), filepath.Join(s.folder, "server.log")
	check(os.WriteFile(path, fmt.Appendf(nil, "server_name: %s\nlisten: %q\nlog_file: %q\njetstream {store_dir: %q}\n%s\n",
		s.Name, strings.TrimPrefix(s.URL, "nats://"), log, s.folder, s.config), 0o600))
	self, err := os.Executable()
	check(err)
	process := exec.Command(self, "-test.run=^$") // so that a binary which does not call Main starts no more of itself
	process.Env, process.Stderr = append(os.Environ(), configVariable+"="+path), os.Stderr
	s.questions, err = process.StdinPipe()
	check(err)
	output, err := process.StdoutPipe()
	check(err)
	check(process.Start())
	s.process, s.answers = process, bufio.NewReader(output)
	if line, _ := s.answers.ReadString('\n'); strings.TrimSpace(line) != s.URL {
		text, _ := os.ReadFile(log)
		s.t.Fatalf("the NATS server did not start (does TestMain call natstest.Main?): %s\n%s", line, text)
	}
}

// JetStream returns a client, which reconnects by itself until the test ends.
func (s *Server) JetStream(options ...nats.Option) jetstream.JetStream {
	s.t.Helper()
	conn, err := nats.Connect(s.URL, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond), nats.ReconnectJitter(0, 0))...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		s.t.Fatal(err)
	}
	return js
}
