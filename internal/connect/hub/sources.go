package hub

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/feed"
	"github.com/eddyq/eddyq/internal/partition"
)

type source struct {
	worker
	declared *catalog.Source
	feed     *feed.Feed
}

// suits reports whether the source can go on under a declaration.
func (s *source) suits(d *catalog.Source, share partition.Share) bool {
	return s.declared.Name == d.Name && reflect.DeepEqual(s.declared.Feed, d.Feed) && (!share.InCluster() || feed.SpreadAlike(s.declared, d))
}

func (h *Hub) syncSources(declared []*catalog.Source) {
	next := map[string]*source{}
	for _, d := range declared {
		if d.Feed == nil || !feed.Reads(h.seat.Share, d) {
			continue
		}
		name := strings.ToLower(d.Name)
		if next[name] = h.sources[name]; next[name] == nil || !next[name].suits(d, h.seat.Share) {
			next[name] = &source{declared: d}
		}
	}
	var gone []*worker
	for name, s := range h.sources {
		if next[name] != s {
			gone = append(gone, &s.worker)
		}
	}
	stop(gone)
	for name, s := range next {
		if h.sources[name] == s {
			continue
		}
		d := s.declared
		s.monitor = connect.NewMonitor(h.options.Log.With("source", d.Name), h.options.Backoff)
		s.feed = feed.New(feed.Options{
			Machine: h.options.Machine, Name: d.Name, Settings: d.Feed, Source: h.newSource(d.Name, d.Feed, s.monitor), Monitor: s.monitor, Seat: h.seat,
		})
		s.start(s.feed.Run)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sources = next
}

// A SourceStatus tells how the source of a stream or table is faring.
type SourceStatus struct {
	Name, Kind string
	connect.Health
	feed.Stats
}

// LagUnit returns what the lag counts.
func (s SourceStatus) LagUnit() string {
	if s.Kind == "file" {
		return "bytes"
	}
	return "messages"
}

// Sources returns the status of every source, by name.
func (h *Hub) Sources() (all []SourceStatus) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(h.sources)) {
		s := h.sources[name]
		all = append(all, SourceStatus{s.declared.Name, s.declared.Feed.Kind(), s.monitor.Health(), s.feed.Stats()})
	}
	return all
}
