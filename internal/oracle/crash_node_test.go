package oracle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/internal/wal"
)

// A node is a service less its goroutines and its HTTP: a machine, its storage and its numbered results.
type node struct {
	settings
	now     instant
	isShaky bool
	share   partition.Share

	autoRestarts, copiedRows int // so far

	fs      *faulty.FS
	store   *store.Store
	machine *machine.Machine
	results *results.Store
	cursor  uint64 // of the last result that news gave
	shown   bool   // whether a result has been delivered before a crash
	wasFull bool   // whether its disk has been, since it started
}

// open starts the node afresh from a disk, and returns where it found the log to end.
func (n *node) open(fs *faulty.FS) (end wal.Position, err error) {
	n.close()
	n.wasFull = false
	if n.store, err = store.Open(store.Options{FS: fs, Path: "data", SegmentBytes: 2000, CacheBytes: 1 << 20}); err != nil {
		return 0, err
	}
	n.fs, end = fs, n.store.Log().End()
	return end, n.start(func(o machine.Options) (*machine.Machine, error) { return machine.Open(n.store, o) })
}

// start gives the node a machine that has recovered, and the results that it then has.
func (n *node) start(open func(machine.Options) (*machine.Machine, error)) (err error) {
	fs, all := n.fs, results.NewStore(results.Limits{Results: 1 << 14})
	n.results = all
	n.machine, err = open(machine.Options{
		Policy: n.policy, Batch: n.batch, Seed: n.seed, Workers: 1 + int(n.seed%3), Now: func() time.Time { return time.Unix(0, int64(n.now)) },
		Removed: all.Remove, Results: all.Transfer, Release: all.Release, Seq: all.Seq, Share: n.share,
		Deliver: func(r *engine.Results) {
			n.shown = n.shown || !fs.Crashed()
			all.Append(r)
		},
	})
	if err == nil {
		n.machine.Tick() // one that gave nothing was not logged
	}
	return err
}

func (n *node) close() {
	if n.store != nil {
		n.store.Close()
	}
}

func (n *node) checkpoint() error { return errors.Join(n.machine.SweepViews(), n.machine.Checkpoint()) }

// isStillWaiting reports whether an error comes of the database's background work, which met the full disk and has yet to try again.
func (n *node) isStillWaiting(err error) bool { return n.wasFull && errors.Is(err, store.ErrFull) }

// backUp unpacks a backup on another disk, and cuts that disk's power.
func (n *node) backUp(to *faulty.FS) (*faulty.FS, error) {
	var archive bytes.Buffer
	if err := n.store.Backup(&archive, time.Time{}); err != nil {
		return nil, err
	}
	_, err := store.Unpack(to, "data", &archive)
	return to.Reboot(), err
}

// news returns the results since it was last called, as a follower of all queries gets them.
func (n *node) news() (lines []string) {
	lines, n.cursor = n.resultsAfter(n.cursor)
	return lines
}

func (n *node) resultsAfter(cursor uint64) (lines []string, last uint64) {
	r, err := n.results.Open(results.Selection{Match: func(string) bool { return true }, After: &cursor})
	if err != nil {
		return []string{err.Error()}, cursor
	}
	defer r.Close()
	lines = readLines(r.Read)
	return lines, r.Place()
}

func readLines(read func([]byte) ([]byte, bool)) []string {
	var text []byte
	for more := true; more; {
		text, more = read(text)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// stored returns a view's changes of state, and its stored results.
func (n *node) stored(view string) []string {
	history := fmt.Sprint(n.machine.ViewHistory(view))
	r, err := n.machine.Archive().Open(view, views.Selection{After: new(uint64(0)), Now: func() int64 { return int64(n.now) }})
	if err != nil {
		return []string{history, err.Error()}
	}
	defer r.Close()
	return append(readLines(r.Read), history, fmt.Sprint(r.Err()))
}

// everything returns all that a client can read.
func (n *node) everything() []string {
	m := n.machine
	lines, _ := n.resultsAfter(0)
	add := func(name string, contents machine.Contents) {
		from := len(lines)
		for _, r := range contents.Rows {
			lines = append(lines, fmt.Sprint(name, " holds ", r.Instance, rowOf(r.Batch, r.At)))
		}
		slices.Sort(lines[from:])
	}
	for _, e := range m.Entries() {
		lines = append(lines, fmt.Sprint(e.Kind, " ", e.Name))
		if held, ok := m.TableContents(e.Name); ok {
			add(e.Name, held)
		} else if held, ok := m.WindowContents(e.Name); ok {
			add(e.Name, held)
		} else if held, err := m.QueryContents(e.Name, machine.Pick{}, 1<<30, func(string) {}); err == nil {
			add(e.Name, held)
		}
		if e.Kind == "view" {
			lines = append(lines, n.stored(e.Name)...)
		}
		instances, _, _ := m.Instances(context.Background(), e.Name, 0, 1<<20, machine.Pick{})
		for _, in := range instances {
			lines = append(lines, fmt.Sprint(e.Name, " has ", in))
		}
		if d, _ := m.Describe(e.Name); d.Query != nil {
			lines = append(lines, fmt.Sprint(e.Name, " retired: ", d.Query.Cause, d.Query.Reason))
		}
		lines = append(lines, fmt.Sprint(e.Name, " rejected ", len(m.Rejected(e.Name)), m.Marks(e.Name)))
	}
	for _, sink := range m.Sinks() {
		items, err := sink.Queue.Read(1<<30, 1<<30)
		lines = append(append(lines, fmt.Sprint(sink.Name, sink.Queue.Stats(), sink.Queue.Refused(), err)), describeItems(items)...)
	}
	from := len(lines)
	pending, firing := m.Alerts(func(string) bool { return true }, machine.Pick{}, 1<<30)
	for _, a := range append(pending.Alerts, firing.Alerts...) {
		lines = append(lines, fmt.Sprint(a.Query, " alerts ", a.Row.Instance, rowOf(a.Row.Batch, a.Row.At), a.Firing, a.Since, a.Due))
	}
	slices.Sort(lines[from:])
	return lines
}

// countsOnce checks, with no other node to compare with, that each stream's echo gave one result for each row sent.
func (n *node) countsOnce(sent map[string]uint64) error {
	for stream, want := range sent {
		if got := n.results.Seq(echoOf(stream)); got != want {
			return fmt.Errorf("%d rows of %s were counted, and %d were acknowledged", got, stream, want)
		}
	}
	return nil
}
