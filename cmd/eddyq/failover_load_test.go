package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster/nodetest"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

// A step is one request of the load, in CSV.
type step struct {
	path, header string
	rows         []string
	keys         []string // of each row, if the rows are split
}

func (s step) body(rows []string) string { return s.header + "\n" + strings.Join(rows, "\n") + "\n" }

// stride is a number of steps that has some of every kind.
const stride = 16

// makeStep returns the load's step i, which covers second i of event time.
func makeStep(i int) (s step) {
	const symbols, accounts, trades = 24, 8, 24
	random, start := rand.New(rand.NewPCG(1, uint64(i))), time.Date(2020, 1, 1, 0, 0, i, 0, time.UTC)
	add := func(format string, args ...any) { s.rows = append(s.rows, fmt.Sprintf(format, args...)) }
	switch {
	case i%8 == 0:
		s.path, s.header = "/v1/tables/accounts", "id,tier"
		for range accounts / 2 {
			add("%d,%d", random.IntN(accounts), i)
		}
	case i%4 == 1:
		s.path, s.header = "/v1/streams/rates", "ts,currency,rate"
		for currency := range 2 {
			add("%d,c%d,%d", start.UnixMilli(), currency, 1+random.IntN(9))
		}
	case i%16 == 6:
		s.path, s.header = "/v1/queries/above/params", "id,sym,level"
		for n := range 3 {
			add("u%d-%d,s%d,%d", i, n, random.IntN(symbols), 50+random.IntN(50))
		}
	default:
		s.path, s.header = "/v1/streams/trades", "ts,sym,n,account,currency,price"
		for n := range trades {
			s.keys = append(s.keys, fmt.Sprint("s", random.IntN(symbols)))
			add("%d,%s,%d,%d,c%d,%d", start.UnixMilli()+int64(n/2), s.keys[n], i*trades+n, random.IntN(accounts), random.IntN(2), random.IntN(100))
		}
	}
	return s
}

// clients are a writer and a follower, which take the nodes by turns and try again after any fault.
// The writer has one request out at a time, so that every partition gets the rows in a known order.
type clients struct {
	t       *testing.T
	writing sync.Mutex // held for each step

	mu       sync.Mutex
	targets  []target
	asked    *nodetest.Node // by the writer, just now
	done     []step
	received history
}

// A target is a node in use. Its requests end when it is shunned, as a client's would after a time.
type target struct {
	*nodetest.Node
	ctx    context.Context
	cancel context.CancelFunc
}

const clientPause = 20 * time.Millisecond

func startClients(t *testing.T, nodes []*nodetest.Node) *clients {
	c := &clients{t: t}
	for _, n := range nodes {
		c.use(n)
	}
	var running sync.WaitGroup
	running.Go(c.write)
	running.Go(c.follow)
	t.Cleanup(running.Wait)
	return c
}

func (c *clients) use(n *nodetest.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancel(c.t.Context())
	c.targets = append(c.targets, target{n, ctx, cancel})
}

func (c *clients) shun(n *nodetest.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.targets, func(t target) bool { return t.Node == n })
	c.targets[i].cancel()
	c.targets = slices.Delete(c.targets, i, i+1)
}

func (c *clients) nodes() (nodes []*nodetest.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.targets {
		nodes = append(nodes, t.Node)
	}
	return nodes
}

func (c *clients) target(turn int) target {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.targets[turn%len(c.targets)]
}

func (c *clients) write() {
	for i, turn := 0, 0; connect.Wait(c.t.Context(), clientPause/4); i++ {
		s := makeStep(i)
		c.writing.Lock()
		for turn++; !c.post(c.target(turn), s, i) && connect.Wait(c.t.Context(), clientPause); {
			turn++
		}
		c.mu.Lock()
		c.done = append(c.done, s)
		c.mu.Unlock()
		c.writing.Unlock()
	}
}

// post reports whether a step was acknowledged.
func (c *clients) post(to target, s step, key int) bool {
	c.mu.Lock()
	c.asked = to.Node
	c.mu.Unlock()
	request, _ := http.NewRequestWithContext(to.ctx, http.MethodPost, to.URL+s.path, strings.NewReader(s.body(s.rows)))
	request.Header.Set("Idempotency-Key", fmt.Sprint(key))
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return c.accept(answer)
}

// accept reports whether an answer is a success. Any other must be one that tells a client to try again.
func (c *clients) accept(answer *http.Response) bool {
	if answer.StatusCode == http.StatusOK {
		return true
	}
	text, _ := io.ReadAll(answer.Body)
	report := c.t.Errorf
	if answer.StatusCode == http.StatusServiceUnavailable || answer.StatusCode == http.StatusConflict {
		report = c.t.Logf
	}
	report("%s %s: %s: %s", answer.Request.Method, answer.Request.URL, answer.Status, text)
	return false
}

func (c *clients) follow() {
	for turn, cursor := 0, "0"; connect.Wait(c.t.Context(), clientPause); turn++ {
		cursor = c.followFrom(c.target(turn), cursor)
	}
}

// followFrom reads some hundreds of results at most, so that it also resumes when nothing has failed.
func (c *clients) followFrom(from target, cursor string) string {
	request, _ := http.NewRequestWithContext(from.ctx, http.MethodGet, from.URL+"/v1/views/"+followedView+"/results?after="+cursor, nil)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return cursor
	}
	defer answer.Body.Close()
	if !c.accept(answer) {
		return cursor
	}
	lines := bufio.NewReader(answer.Body)
	for range 300 {
		text, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		l := parseLine(c.t, text)
		if l.Error != "" {
			break
		}
		c.mu.Lock()
		c.received.add(l)
		c.mu.Unlock()
		cursor = l.Cursor
	}
	return cursor
}

func (c *clients) followed() history {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received
}

func (c *clients) steps() []step {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.done
}

// awaitSteps returns once so many more are acknowledged.
func (c *clients) awaitSteps(more int) {
	goal := len(c.steps()) + more
	connecttest.Eventually(c.t, "the load to go on", func() bool { return len(c.steps()) >= goal })
}

func (c *clients) awaitRequestTo(n *nodetest.Node) {
	connecttest.Eventually(c.t, "a request to "+n.ID, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.asked == n
	})
}

// pause holds the writer between two steps, and returns those that are acknowledged.
func (c *clients) pause() (done []step, resume func()) {
	held := make(chan struct{})
	resumed, resume := context.WithCancel(c.t.Context())
	go func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		close(held)
		<-resumed.Done()
	}()
	select {
	case <-held:
	case <-time.After(time.Minute):
		c.t.Fatal("a request has not been acknowledged for a minute")
	}
	return c.steps(), resume
}
