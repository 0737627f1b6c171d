package service_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestAThousandViewsAddNoGoroutines(t *testing.T) {
	url, stop := start(t, rules, io.Discard)
	defer stop()
	send := func(path, body string) string {
		answer, _ := io.ReadAll(call(t, url+path, body))
		return string(answer)
	}
	// The least of some counts, as the database and the connections have goroutines that come and go.
	goroutines := func() int {
		least := runtime.NumGoroutine()
		for range 20 {
			send("/-/ready", "")
			least = min(least, runtime.NumGoroutine())
		}
		return least
	}
	send("/v1/streams/beats", `{"device":"d999"}`)
	before := goroutines()

	var statements strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&statements, "CREATE VIEW v%d AS SELECT device FROM beats WHERE device = 'd%[1]d' OPTIONS (AUTO_RESTART; RETAIN = 1h);\n", i)
	}
	send("/v1/sql", statements.String())
	send("/v1/streams/beats", `{"device":"d999"}`)
	if got := send("/v1/views/v999/results?follow=false", ""); strings.Count(got, `"device":"d999"`) != 2 {
		t.Errorf("a view gave %q, and not a row of the history and a live one", got)
	}
	if !strings.Contains(send("/metrics", ""), `eddyq_views{state="IDLE"} 1000`) {
		t.Error("the metrics do not count a thousand idle views")
	}
	if after := goroutines(); after > before {
		t.Errorf("%d goroutines before, and %d after", before, after)
	}
}
