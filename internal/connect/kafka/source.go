package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// mostSurveys bounds the tries in a row, a few seconds' worth, before a cluster that does not settle counts as failing.
const mostSurveys = 8

// A Source reads every partition of some topics. It joins no group and commits nothing: the marks are its only position.
type Source struct {
	settings    *connectors.KafkaSource
	seat        connect.Seat
	latest      bool
	warn        func(error)
	locateEvery time.Duration
	awaited     map[string]bool // topics that have been seen not to exist
}

// NewSource returns a source that has not connected. It calls warn with what is amiss but does not stop it.
func NewSource(s *connectors.Source, seat connect.Seat, warn func(error)) *Source {
	return &Source{settings: s.Kafka, seat: seat, latest: s.Latest, warn: warn, locateEvery: 5 * time.Second, awaited: map[string]bool{}}
}

// A reader is one call of [Source.Read].
type reader struct {
	*Source
	client  *kgo.Client
	inlet   connect.Inlet
	marks   map[string]connect.Mark // after all that the inlet has been given
	places  []place                 // at the last survey
	gaps    []string                // that the last survey found
	surveys int                     // since every broker last answered a fetch
}

// Read implements [connect.Source].
func (s *Source) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	client, err := newClient(&s.settings.Kafka, s.seat)
	if err != nil {
		return err
	}
	defer client.Close()
	r := &reader{Source: s, client: client, inlet: to, marks: map[string]connect.Mark{}}
	maps.Copy(r.marks, from)
	for {
		err := r.read(ctx)
		if r.surveys++; err != nil && (!isChange(err) || r.surveys >= mostSurveys) {
			return err
		}
		if !connect.Wait(ctx, time.Duration(r.surveys-1)*retryPause) {
			return ctx.Err()
		}
	}
}

// isChange reports whether a broker's error is one that another survey may explain, such as that a leader has moved.
func isChange(err error) bool {
	code, ok := errors.AsType[*kerr.Error](err)
	return ok && (code.Retriable || slices.Contains([]*kerr.Error{kerr.OffsetOutOfRange, kerr.FencedLeaderEpoch, kerr.InconsistentTopicID}, code))
}

// read surveys the partitions, and follows them until they change.
func (r *reader) read(ctx context.Context) error {
	r.gaps = nil
	partitions, err := r.survey(ctx)
	if err != nil {
		return err
	}
	for _, what := range r.gaps { // only now, as a survey that fails is made again and would report them twice
		if err := r.inlet.Gap(what); err != nil {
			return err
		}
	}
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = p.name
	}
	r.inlet.Open(names...)
	// A mark for partition 0 says that any with none are new, so it must not be logged before theirs.
	for _, p := range slices.Backward(partitions) {
		if err := r.put(ctx, p, p.position, nil, p.behind); err != nil {
			return err
		}
	}
	return r.follow(ctx, partitions)
}

func (r *reader) put(ctx context.Context, p *partition, after position, messages []connect.Message, behind int64) error {
	batch := connect.Batch{Mark: after.mark(p.name), Messages: messages, Behind: behind}
	r.marks[p.name], p.behind = batch.Mark, behind
	return r.inlet.Put(ctx, &batch)
}

// follow keeps a fetch in flight to each leader. It returns nil when the partitions are no longer where they were.
func (r *reader) follow(ctx context.Context, partitions []*partition) error {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	fetchCtx, cancel := context.WithCancel(ctx)
	defer cancel()

	leaders := leadersOf(r.client, partitions)
	fetched := make(chan *fetch, len(leaders))
	send := func(l *leader) {
		f := l.plan(r.inlet.Crowded)
		fetching.Go(func() {
			f.send(fetchCtx)
			fetched <- f
		})
	}
	unheard := map[*leader]bool{}
	for _, l := range leaders {
		send(l)
		unheard[l] = true
	}
	locate := time.NewTicker(r.locateEvery)
	defer locate.Stop()
	for {
		select {
		case <-locate.C:
			if places, _, err := r.locate(ctx); err != nil || !slices.Equal(places, r.places) {
				return err
			}
		case f := <-fetched:
			if err := errors.Join(ctx.Err(), f.err); err != nil {
				return err
			}
			if delete(unheard, f.leader); len(unheard) == 0 {
				r.surveys = 0
			}
			for _, run := range f.runs {
				run.of.position = run.to
			}
			send(f.leader) // the broker works on the next while the inlet takes this one
			if err := r.deliver(ctx, f.runs); err != nil {
				return err
			}
		}
	}
}

func (r *reader) deliver(ctx context.Context, runs []run) error {
	// A partition that has woken says so first. Else, while the inlet is slow to take the others, it would pass for idle.
	for _, run := range runs {
		if run.of != runs[0].of && run.of.behind == 0 && len(run.messages) > 0 {
			if err := r.put(ctx, run.of, run.from, nil, run.behind+int64(len(run.messages))); err != nil {
				return err
			}
		}
	}
	for _, run := range runs {
		if run.to != run.from || run.behind != run.of.behind {
			if err := r.put(ctx, run.of, run.to, run.messages, run.behind); err != nil {
				return err
			}
		}
	}
	return nil
}
