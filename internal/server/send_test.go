package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

// A flushLog is an answer that notes when it was sent on, and how many lines it had by then.
type flushLog struct {
	*httptest.ResponseRecorder
	times []time.Time
	lines int
}

func (f *flushLog) Flush() {
	f.times, f.lines = append(f.times, time.Now()), strings.Count(f.Body.String(), "\n")
}

func TestManyFollowersTakeTurnsAndMissNothing(t *testing.T) {
	const followers, rows, perSecond = 50, 100, 500
	synctest.Test(t, func(t *testing.T) {
		api := newUnservedRig(t, results.Limits{}, func(o *server.Options) { o.Flushes = perSecond }).api
		ctx, leave := context.WithCancel(t.Context())
		call := func(w http.ResponseWriter, method, path, body string) {
			api.ServeHTTP(w, httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body)))
		}
		var following sync.WaitGroup
		logs := make([]flushLog, followers)
		for i := range logs {
			logs[i].ResponseRecorder = httptest.NewRecorder()
			following.Go(func() { call(&logs[i], "GET", "/v1/queries/numbers/results", "") })
		}
		synctest.Wait()
		start := time.Now()
		for n := range rows {
			call(httptest.NewRecorder(), "POST", "/v1/streams/loose", fmt.Sprint("n\n", n))
			time.Sleep(time.Second / rows) // on the test's own clock
		}
		time.Sleep(followers * time.Second / perSecond) // one more turn each
		synctest.Wait()
		leave()
		following.Wait()

		flushes := 0
		for i, log := range logs {
			if log.lines != rows {
				t.Fatalf("follower %d was sent %d results of %d", i, log.lines, rows)
			}
			if wait := log.times[1].Sub(start); wait > 0 { // the first sent the headers
				t.Fatalf("follower %d waited %v for a result after a quiet spell", i, wait)
			}
			flushes += len(log.times) - 1
		}
		if most := perSecond + 3*followers; flushes > most {
			t.Errorf("%d results took %d flushes, expected at most %d", followers*rows, flushes, most)
		}
	})
}
