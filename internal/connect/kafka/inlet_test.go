package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// An inlet records what a source gives it.
type inlet struct {
	t       *testing.T
	source  *Source
	skips   bool
	changed chan struct{}
	stop    func()

	sync.Mutex
	open     []string
	marks    map[string]connect.Mark
	behind   map[string]int64
	values   map[string][]string
	epochs   []string // of each message's batch
	crowded  map[string]bool
	gaps     []string
	warnings []string
	err      error
}

func newInlet(t *testing.T, k connectors.Kafka, topics ...string) *inlet {
	in := &inlet{t: t, changed: make(chan struct{}, 1), marks: map[string]connect.Mark{}, behind: map[string]int64{},
		values: map[string][]string{}, crowded: map[string]bool{}}
	in.source = NewSource(&connectors.Source{Kafka: &connectors.KafkaSource{Kafka: k, Topics: topics}}, connect.Seat{}, func(err error) {
		in.change(func() { in.warnings = append(in.warnings, err.Error()) })
	})
	in.source.locateEvery = 50 * time.Millisecond
	return in
}

// start reads on from the marks.
func (in *inlet) start() *inlet {
	ctx, cancel := context.WithCancel(in.t.Context())
	var reading sync.WaitGroup
	in.err, in.behind = nil, map[string]int64{}
	from := maps.Clone(in.marks)
	reading.Go(func() {
		err := in.source.Read(ctx, from, in)
		in.change(func() { in.err = err })
	})
	in.stop = func() { cancel(); reading.Wait() }
	in.t.Cleanup(in.stop)
	return in
}

func (in *inlet) change(f func()) {
	in.Lock()
	defer in.Unlock()
	f()
	select {
	case in.changed <- struct{}{}:
	default:
	}
}

func (in *inlet) Open(partitions ...string) { in.change(func() { in.open = partitions }) }

func (in *inlet) Put(_ context.Context, b *connect.Batch) error {
	in.change(func() {
		in.marks[b.Partition], in.behind[b.Partition] = b.Mark, b.Behind
		for _, m := range b.Messages {
			in.values[b.Partition] = append(in.values[b.Partition], string(m.Data))
			in.epochs = append(in.epochs, b.Epoch)
		}
	})
	return nil
}

func (in *inlet) Crowded(partition string) bool {
	in.Lock()
	defer in.Unlock()
	return in.crowded[partition]
}

func (in *inlet) Gap(what string) error {
	if !in.skips {
		return fmt.Errorf("%w: %s", connect.ErrGap, what)
	}
	in.change(func() { in.gaps = append(in.gaps, what) })
	return nil
}

// state shows each open partition as NAME[VALUES]@NEXT+BEHIND.
func (in *inlet) state() (string, error) {
	in.Lock()
	defer in.Unlock()
	var all []string
	for _, p := range slices.Sorted(slices.Values(in.open)) {
		if behind, told := in.behind[p]; told {
			all = append(all, fmt.Sprintf("%s%v@%d+%d", strings.TrimPrefix(p, "kafka/"), in.values[p], in.marks[p].Next, behind))
		}
	}
	return strings.Join(all, " "), in.err
}

func (in *inlet) await(what string, done func(state string, err error) bool) {
	in.t.Helper()
	for deadline := time.After(patience); ; {
		state, err := in.state()
		if done(state, err) {
			return
		} else if err != nil {
			in.t.Fatalf("the source failed at %s: %v\nwant %s", state, err, what)
		}
		select {
		case <-in.changed:
		case <-deadline:
			in.t.Fatalf("got  %s\nwant %s", state, what)
		}
	}
}

func (in *inlet) reaches(want string) {
	in.t.Helper()
	in.await(want, func(state string, _ error) bool { return state == want })
}

func (in *inlet) fails(want string) {
	in.t.Helper()
	in.await("an error with "+want, func(_ string, err error) bool { return err != nil && strings.Contains(err.Error(), want) })
	in.stop()
}
