package eddyq_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eddyq/eddyq"
)

const echo = numbers + "\nqueries: [{name: echo, sql: SELECT n FROM s}]"

func numberOf(r eddyq.Result) (n int) {
	if err := r.Scan(&n); err != nil {
		panic(err)
	}
	return n
}

func TestSubscriptionsEnd(t *testing.T) {
	e := open(t, eddyq.Options{}, echo)
	var first, all []int
	var once *eddyq.Subscription
	once = must(e.Subscribe("ECHO", func(r eddyq.Result) {
		first = append(first, numberOf(r))
		once.Cancel()
	}))
	must(e.Subscribe("echo", func(r eddyq.Result) { all = append(all, numberOf(r)) }))
	must(e.Push("s", eddyq.Row{"n": 1}, eddyq.Row{"n": 2}))
	once.Cancel()
	ok(t, e.Unregister("echo"))
	ok(t, e.Register(eddyq.Query{Name: "echo", SQL: "SELECT n FROM s"}))
	must(e.Push("s", eddyq.Row{"n": 3}))
	if !slices.Equal(first, []int{1}) || !slices.Equal(all, []int{1, 2}) {
		t.Errorf("got %v and %v", first, all)
	}
	fails(t, errorOf(e.Subscribe("echo", nil)), "nil")
}

func TestHandlerCallsTheEngine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := open(t, eddyq.Options{}, echo)
		batch := must(e.NewBatch("s"))
		var seen []int
		must(e.Subscribe("echo", func(r eddyq.Result) {
			switch n := numberOf(r); n {
			case 1:
				must(e.Push("s", eddyq.Row{"n": 3}))
				must(e.Load("s", strings.NewReader(`{"n":4}`)))
			case 2:
				batch.Int(5).Null().End()
				must(batch.Push())
				ok(t, errors.Join(e.Tick(), e.Unregister("echo"), e.Define("tables: {t: {columns: {n: int}}}")))
			case 4:
				ok(t, e.Close())
			}
			seen = append(seen, numberOf(r))
		}))
		batch.Int(1).Null().End()
		batch.Int(2).Null().End()
		if must(batch.Push()); !slices.Equal(seen, []int{1, 2, 3, 4, 5}) {
			t.Errorf("got %v", seen)
		}
	})
}

func TestPanicLosesNoResult(t *testing.T) {
	r := newRig(t, eddyq.Options{}, echo)
	must(r.Subscribe("echo", func(result eddyq.Result) { _ = 1 / numberOf(result) }))
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the panic did not reach the caller")
			}
		}()
		must(r.Push("s", eddyq.Row{"n": 1}, eddyq.Row{"n": 0}, eddyq.Row{"n": 2}))
	}()
	must(r.Push("s", eddyq.Row{"n": 3}))
	r.expect("echo + 1", "echo + 0", "echo + 2", "echo + 3")
}

func TestSlowHandlerHoldsRowsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const writers, calls, size, backlog = 4, 10, 5, 10
		e := open(t, eddyq.Options{Backlog: backlog}, echo)
		var handled atomic.Int64
		must(e.Subscribe("echo", func(eddyq.Result) {
			time.Sleep(900 * time.Millisecond)
			handled.Add(1)
		}))
		var pushed atomic.Int64
		var wg sync.WaitGroup
		for range writers {
			wg.Go(func() {
				for range calls {
					receipt := must(e.Push("s", slices.Repeat([]eddyq.Row{{"n": 1}}, size)...))
					if ahead := pushed.Add(int64(receipt.Accepted)) - handled.Load(); ahead > backlog+2*size {
						t.Errorf("the rows are %d ahead of the handler", ahead)
					}
				}
			})
		}
		wg.Wait()
		if ok(t, e.Close()); handled.Load() != writers*calls*size {
			t.Errorf("handled %d", handled.Load())
		}
	})
}

func TestStuckHandlerIsNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := open(t, eddyq.Options{Backlog: 1}, echo)
		results := make(chan int)
		must(e.Subscribe("echo", func(r eddyq.Result) { results <- numberOf(r) }))
		go func() { must(e.Push("s", eddyq.Row{"n": 1})) }()
		synctest.Wait()
		must(e.Push("s", eddyq.Row{"n": 2}))
		if _, err := e.Push("s", eddyq.Row{"n": 3}); !errors.Is(err, eddyq.ErrBacklog) {
			t.Errorf("got %v", err)
		}
		got := []int{<-results, <-results}
		go func() { must(e.Push("s", eddyq.Row{"n": 4})) }()
		if got = append(got, <-results); !slices.Equal(got, []int{1, 2, 4}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestWallClockMovesWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := open(t, eddyq.Options{}, numbers)
		left := make(chan time.Time, 1)
		ok(t, e.Register(eddyq.Query{Name: "gone", SQL: "SELECT DSTREAM(n) FROM s [RANGE 3s]", Handler: func(r eddyq.Result) { left <- r.Time }}))
		start := time.Now()
		must(e.Push("s", eddyq.Row{"n": 1}))
		if instant := <-left; instant.Sub(start).Round(time.Millisecond) != 3*time.Second || time.Since(instant) > 10*time.Millisecond {
			t.Errorf("a row of %v left at %v, and that was told at %v", start, instant, time.Now())
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	const writers, rows = 4, 300
	e := open(t, eddyq.Options{Backlog: 8}, echo)
	var next [writers]int // unguarded, as one handler runs at a time
	must(e.Subscribe("echo", func(r eddyq.Result) {
		writer, i := numberOf(r)/rows, numberOf(r)%rows
		if next[writer]++; i != next[writer]-1 {
			t.Errorf("row %d of writer %d is out of order", i, writer)
		}
	}))
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			name := fmt.Sprint("q", w)
			for i := range rows {
				err := errors.Join(
					e.Register(eddyq.Query{Name: name, SQL: "SELECT n FROM s [ROWS 2] WHERE n > :least", Handler: func(eddyq.Result) {}}),
					e.AddInstances(name, eddyq.Instance{ID: "a", Params: eddyq.Row{"least": i}}),
					errorOf(e.Push("s", eddyq.Row{"n": w*rows + i})),
					e.Unregister(name))
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if ok(t, e.Close()); next != [writers]int{rows, rows, rows, rows} {
		t.Errorf("handled %v", next)
	}
}

func TestClosed(t *testing.T) {
	e := open(t, eddyq.Options{}, echo)
	batch, subscription := must(e.NewBatch("s")), must(e.SubscribeAll(func(eddyq.Result) {}))
	ok(t, e.Close())
	subscription.Cancel()
	for i, err := range []error{
		e.Define(numbers), e.Register(eddyq.Query{Name: "q", SQL: "SELECT 1"}), e.Unregister("echo"), e.Tick(), e.AddInstances("echo"),
		errorOf(e.Push("s")), errorOf(batch.Push()), errorOf(e.Load("s", strings.NewReader(""))), errorOf(e.SubscribeAll(func(eddyq.Result) {})),
	} {
		if !errors.Is(err, eddyq.ErrClosed) {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	fails(t, errorOf(eddyq.Open(eddyq.Options{Backlog: -1})), "Backlog")
	fails(t, errorOf(eddyq.Open(eddyq.Options{Now: func() time.Time { return time.Time{} }})), "Now gives a time outside the range")
}
