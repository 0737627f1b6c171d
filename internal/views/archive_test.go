package views_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/views"
)

// A rig is an archive with one view, named v.
type rig struct {
	*views.Archive
	t     *testing.T
	store *store.Store
	shown views.Shown
	now   int64
}

func newRig(t *testing.T) *rig {
	s, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	r := &rig{Archive: views.NewArchive(s.DB()), t: t, store: s, shown: views.Shown{Name: "v", Tape: views.Tape{ID: 1}}}
	r.give()
	return r
}

// give stores and shows a result for each timestamp.
func (r *rig) give(instants ...int64) {
	for _, at := range instants {
		r.Append(&r.shown.Tape, at, r.now, fmt.Appendf(nil, `,"ts":%d}`+"\n", at))
	}
	r.Commit()
	r.Show(r.shown)
}

func (r *rig) open(want views.Selection) *views.Reader {
	r.t.Helper()
	want.Now = func() int64 { return r.now }
	reader, err := r.Open("V", want)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(reader.Close)
	return reader
}

var shorten = strings.NewReplacer(`{"query":"v","seq":`, "", `,"ts":`, "@", "}\n", " ", "{", "", "}", "", `"`, "")

// expect checks what a reader has to give now, with each result as SEQ@TIMESTAMP.
func (r *rig) expect(reader *views.Reader, want string) {
	r.t.Helper()
	var text []byte
	for more := true; more; {
		text, more = reader.Read(text)
	}
	if got := strings.TrimSpace(shorten.Replace(string(text))); got != want {
		r.t.Errorf("got %.300s\nwant %.300s", got, want)
	}
}

func (r *rig) keys() (n int) {
	iter, err := r.store.DB().NewIter(nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer iter.Close()
	for iter.First(); iter.Valid(); iter.Next() {
		n++
	}
	return n
}

func TestATimeRangeGivesWhatAScanWould(t *testing.T) {
	for seed := range uint64(40) {
		r, random := newRig(t), rand.New(rand.NewPCG(seed, 0))
		instants, disorder := make([]int64, random.IntN(3000)), 1+int64(seed%2)*random.Int64N(200)
		for i := range instants {
			instants[i] = int64(i/3) - random.Int64N(disorder)
		}
		r.give(instants...)
		for range 10 {
			from, after := random.Int64N(1200)-200, random.Uint64N(uint64(len(instants)/2+1))
			to := from + random.Int64N(1000)
			var want []string
			for i, at := range instants {
				if from <= at && at < to && uint64(i) >= after {
					want = append(want, fmt.Sprintf("%d@%d", i+1, at))
				}
			}
			r.expect(r.open(views.Selection{After: &after, From: &from, To: &to}), strings.Join(want, " "))
		}
	}
}

func TestAFollowerIsToldOfARewriteAndAnyOtherReaderFails(t *testing.T) {
	r := newRig(t)
	r.give(10, 20)
	follower, reader := r.open(views.Selection{Follow: true}), r.open(views.Selection{})
	r.give(30)
	<-follower.Woken()
	r.expect(follower, "3@30")

	old := r.shown
	r.shown = views.Shown{Name: "v", Tape: views.Tape{ID: 2}, Base: old.Seq()}
	r.give(11)
	r.Erase(old.Tape)
	r.Commit()
	r.expect(follower, "rewritten:from:4 4@11")
	r.expect(r.open(views.Selection{After: new(uint64(3))}), "rewritten:from:4 4@11")
	r.expect(r.open(views.Selection{After: new(uint64(0))}), "4@11")
	if r.expect(reader, ""); reader.Err() == nil || r.keys() != 1 {
		t.Errorf("the reader of the old tape ended with %v, and %d keys are left", reader.Err(), r.keys())
	}
	if _, err := r.Open("v", views.Selection{After: new(uint64(5))}); !errors.Is(err, views.ErrAhead) {
		t.Errorf("resuming after a result to come gave %v", err)
	}
	r.Remove("v")
	if r.expect(follower, ""); !follower.Ended() || follower.Err() != nil {
		t.Errorf("the follower of a dropped view goes on, or has failed: %v", follower.Err())
	}
}

func TestRetentionHidesResultsAtOnceAndASweepFreesThem(t *testing.T) {
	r := newRig(t)
	r.shown.Retain = 100
	for r.now = 0; r.now < 200; r.now += 50 {
		r.give(r.now)
	}
	for _, keys := range []int{4, 1} {
		r.expect(r.open(views.Selection{}), "4@150")
		r.expect(r.open(views.Selection{After: new(uint64(1))}), "gap:from:2,to:3 4@150")
		if got := r.keys(); got != keys {
			t.Errorf("%d keys, not %d", got, keys)
		}
		if err := r.Sweep(r.now, 0); err != nil {
			t.Fatal(err)
		}
	}

	r.give(200) // and withheld for longer than it is to be kept
	r.now, r.shown.Held, r.shown.Released = 1050, 4, 1000
	r.give()
	r.expect(r.open(views.Selection{}), "5@200")
	r.now = 1100
	r.expect(r.open(views.Selection{}), "")
}

func TestASweepSparesATapeUntilItsRecitalIsUnpinned(t *testing.T) {
	r := newRig(t)
	r.shown.Retain, r.now = 100, 1
	r.give(1, 2)
	r.Recite(r.shown.Tape, 0, r.shown, r.now, 7)
	for i, keys := range []int{2, 0} {
		r.Unpin(uint64(7 + i))
		if err := r.Sweep(200, 0); err != nil || r.keys() != keys {
			t.Errorf("%d keys are left, not %d: %v", r.keys(), keys, err)
		}
	}
}

func TestAMissingResultIsAnError(t *testing.T) {
	r := newRig(t)
	r.give(1)
	r.shown.Pass(2, 0)
	r.give(3)
	reader := r.open(views.Selection{})
	if reader.Read(nil); reader.Err() == nil || !strings.Contains(reader.Err().Error(), "seq 2 is missing") {
		t.Errorf("got %v", reader.Err())
	}
}

func TestHistoryIsKeptByNameUntilItIsSwept(t *testing.T) {
	r := newRig(t)
	changes := []views.Change{{At: 10, State: views.Created}, {At: 20, State: views.Failed, Reason: "too many"}}
	r.Note("v", 1, changes[0])
	r.Note("v2", 2, changes[0])
	r.Note("V", 3, changes[1])
	r.Commit()
	for swept := range 2 {
		if got, err := r.History("v", 0); err != nil || !slices.Equal(got, changes[swept:]) {
			t.Errorf("got %v, %v", got, err)
		}
		if err := r.Sweep(30, 15); err != nil || r.keys() != 1 {
			t.Errorf("%d keys are left: %v", r.keys(), err)
		}
	}
}
