package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// TestNodeScripts runs the scripts in testdata/node, which have two more commands:
//
//	nats VARIABLE CONFIG…  starts a NATS server, and sets a variable to its HOST:PORT; with the config "stopped" it is then killed
//	starts COMMAND…        runs a node and stops it; its queries, cluster and metrics are stdout, and its log is stderr
func TestNodeScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/node", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"exits": exits,
		"nats": func(ts *testscript.TestScript, _ bool, args []string) {
			config := slices.DeleteFunc(slices.Clone(args[1:]), func(line string) bool { return line == "stopped" })
			server := natstest.Start(t, config...)
			if ts.Setenv(args[0], strings.TrimPrefix(server.URL, "nats://")); slices.Contains(args, "stopped") {
				server.Kill()
			}
		},
		"starts": func(ts *testscript.TestScript, _ bool, args []string) {
			command := exec.Command(args[0], args[1:]...)
			command.Dir, command.Env = ts.MkAbs("."), append(os.Environ(), "GORACE=atexit_sleep_ms=0")
			node := connecttest.LaunchCommand(t, command)
			client := connecttest.NewClient(t, "http://"+node.AwaitLog(`msg=Listening address=(\S+)\s`))
			_, _ = fmt.Fprint(ts.Stdout(), client.Get("/v1/queries"), client.Get("/v1/cluster"), client.Get("/metrics"))
			node.Stop()
			_, _ = fmt.Fprint(ts.Stderr(), node.Log())
		},
	}})
}

func TestNoPartOfAPasswordIsTakenForAHost(t *testing.T) {
	for _, list := range []string{
		"nats://u:se,same@h", "nats://u:12,same@h", "nats://se,same@h", "nats://se/same@h", "nats://u:12/same@h", "nats://se#same@h",
		"nats://se?same@h", "nats://u:se@sa/same@h", "nats://u:%same@h", "http://u:same@h", "nats://u:same@",
	} {
		if urls, err := parseNATSURLs(list); err == nil || strings.Contains(err.Error(), "same") || !strings.Contains(err.Error(), "percent-encode") {
			t.Errorf("%s gave %v, %v", list, urls, err)
		}
	}
	want := []string{"nats://u:p@a", "nats://b:4222", "tls://u:se%2Csa@me@c", "wss://d/nats"}
	if urls, err := parseNATSURLs("u:p@a, b:4222,tls://u:se%2Csa@me@c,wss://d/nats"); !slices.Equal(urls, want) {
		t.Errorf("got %v, %v", urls, err)
	}
}
