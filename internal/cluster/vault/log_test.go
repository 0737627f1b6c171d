package vault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/machine"
)

const smallPayload = "max_payload: 4096"

func long(letter string, size int) string { return strings.Repeat(letter, size) }

func TestRecordsMayBeLargerThanAMessage(t *testing.T) {
	s := newSite(t)
	rows := []string{"a", long("b", 3*int(s.Conn.MaxPayload())), "c"}
	s.open().send(rows...)
	s.open().expect("echo", rows...)
}

func TestAnOldOwnerAppendsNothing(t *testing.T) {
	s := newSite(t)
	old := s.open()
	old.send("a")
	next := s.open()
	s.expectError(old.offer("b"), machine.ErrNotLogged, machine.ErrLogLost, ErrFenced)
	<-old.Lost()
	s.expectError(old.Err(), ErrFenced)
	old.expect("echo", "a")
	next.send("c")
	s.open().expect("echo", "a", "c")
}

func TestATickThatIsNotLoggedGivesNothing(t *testing.T) {
	for name, cut := range map[string]func(*owner){
		"fenced": func(o *owner) { o.open() },
		"sealed": func(o *owner) { o.Seal() },
		"full":   func(o *owner) { o.limit(o.log(), int64(o.log().CachedInfo().State.Bytes)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			old := s.open()
			old.send("a")
			queue := old.machine.Sinks()[0].Queue
			queued := queue.Stats()
			cut(old)
			old.pass(time.Hour)
			old.pass(time.Hour)
			if old.expect("later"); queue.Stats() != queued {
				t.Errorf("the sink's queue went from %+v to %+v", queued, queue.Stats())
			}
			_, err := old.machine.QueryContents("later", machine.Pick{}, 10, func(string) {})
			s.expectError(err, machine.ErrLogLost)
			s.limit(s.log(), -1)
			s.expectError(old.offer("b"), machine.ErrNotLogged, machine.ErrLogLost)
			s.expectError(old.machine.Checkpoint(), machine.ErrLogLost)
			next := s.open()
			next.pass(0)
			next.expect("later", "a")
		})
	}
}

func TestATornGroupIsDropped(t *testing.T) {
	s := newSite(t, smallPayload)
	old, chunks := s.open(), 0
	var next *owner
	old.send("a")
	old.interfere(func(_ string, write func() error) error {
		if chunks++; chunks == 3 {
			next = s.open()
		}
		return write()
	})
	s.expectError(old.offer(long("b", 20_000)), ErrFenced)
	next.send("c")
	next.expect("echo", "a", "c")
	s.open().expect("echo", "a", "c")
}

func TestAFullStreamRefusesUntilThereIsRoom(t *testing.T) {
	s := newSite(t, smallPayload)
	o := s.open()
	o.send("a")
	s.limit(s.log(), 10_000) // enough to tear the group
	err := o.offer(long("b", 20_000))
	if s.expectError(err, machine.ErrNotLogged); errors.Is(err, machine.ErrLogLost) || !strings.Contains(err.Error(), "JetStream has no room") {
		t.Fatal(err)
	}
	o.pass(time.Hour)
	o.expect("later")

	s.limit(s.log(), -1)
	o.pass(time.Second)
	o.expect("later", "a")
	o.send("c")
	s.must(errors.Join(o.Err(), o.machine.LogFault()))
	next := s.open()
	next.expect("echo", "a", "c")
	next.expect("later", "a")
}

// loseAnswers makes every other write that is stored seem to time out, after which then is called.
func (o *owner) loseAnswers(then func()) {
	lose := false
	o.interfere(func(_ string, write func() error) error {
		if err := write(); err != nil {
			return err
		}
		if lose = !lose; !lose {
			return nil
		}
		then()
		return nats.ErrTimeout
	})
}

func TestAWriteWithNoAnswerCountsOnce(t *testing.T) {
	s := newSite(t, smallPayload)
	o, rows := s.open(), []string{"a", "a", long("b", 9000), "c"}
	o.loseAnswers(func() {})
	o.send(rows...)
	s.must(o.machine.Checkpoint())
	o.send("d")
	s.open().expect("echo", append(rows, "d")...)
}

func TestAWriteWithNoAnswerMayTakeTheLastRoom(t *testing.T) {
	s := newSite(t)
	o, tries := s.open(), 0
	o.interfere(func(_ string, write func() error) error {
		if tries++; tries > 1 { // as a server answers when its account is full
			return &jetstream.APIError{ErrorCode: 10002, Description: "resource limits exceeded for account"}
		}
		return errors.Join(write(), nats.ErrTimeout)
	})
	o.send("a")

	tries = 0
	o.interfere(func(string, func() error) error {
		if tries++; tries > 1 {
			return &jetstream.APIError{ErrorCode: 10002, Description: "resource limits exceeded for account"}
		}
		return nats.ErrTimeout // it may be stored yet
	})
	s.expectError(o.offer("b"), machine.ErrLogLost)
	s.open().expect("echo", "a")
}

func TestAWriteWithNoAnswerIsFoundBehindAFence(t *testing.T) {
	s := newSite(t)
	old := s.open()
	var next *owner
	old.loseAnswers(func() { next = s.open() })
	old.send("a")
	next.expect("echo", "a")
}

func TestAnOwnersLateFenceDoesNotStopIt(t *testing.T) {
	s := newSite(t)
	o := s.open()
	_, err := s.JS.Publish(t.Context(), o.Vault.stream.subject, o.Vault.stream.token)
	s.must(err)
	o.send("a")
	s.open().expect("echo", "a")
}

func TestWritesOutlastARestartOfTheServer(t *testing.T) {
	s := newSite(t, smallPayload)
	o, underWay := s.open(), make(chan struct{})
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := range 30 {
				if w == 0 && i == 5 {
					close(underWay)
				}
				if err := o.offer(fmt.Sprint(w, " ", i, long("x", i*300))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	<-underWay
	s.server.Restart()
	writers.Wait()
	rows := o.given("echo")
	if distinct := slices.Compact(slices.Sorted(slices.Values(rows))); len(rows) != 120 || len(distinct) != 120 {
		t.Fatalf("120 rows gave %d results, of which %d differ", len(rows), len(distinct))
	}
	s.open().expect("echo", rows...)
}

func TestSealEndsAWaitForJetStream(t *testing.T) {
	s := newSite(t)
	o, tried, failed := s.open(), make(chan struct{}, 1), make(chan error)
	s.server.Kill()
	o.interfere(func(_ string, write func() error) error {
		select {
		case tried <- struct{}{}:
		default:
		}
		return write()
	})
	go func() { failed <- o.offer("a") }()
	<-tried
	o.Seal()
	s.expectError(<-failed, machine.ErrNotLogged, machine.ErrLogLost)
	s.expectError(o.machine.Checkpoint(), machine.ErrLogLost)
	s.must(o.Err())
}

func TestRecordsThatAreGoneAreNotSkipped(t *testing.T) {
	for name, destroy := range map[string]func(*site) error{
		"purged":  func(s *site) error { return s.log().Purge(s.t.Context(), jetstream.WithPurgeKeep(1)) },
		"deleted": func(s *site) error { return s.JS.DeleteStream(s.t.Context(), "eddyq_log_0") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			o := s.open()
			o.send("a")
			s.must(o.machine.Checkpoint())
			o.send("b", "c")
			s.must(destroy(s))
			for range 8 { // each try adds a fence, which must never make up for what is gone
				_, err := s.tryOpen()
				s.expectError(err, errGone)
			}
		})
	}
}
