package hub

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/feed"
	"github.com/eddyq/eddyq/queries/connectors"
)

type source struct {
	worker
	name     string
	settings *connectors.Source
	feed     *feed.Feed
}

func (h *Hub) syncSources(declared []*catalog.Source) {
	next := map[string]*source{}
	for _, d := range declared {
		if d.Feed == nil {
			continue
		}
		name := strings.ToLower(d.Name)
		if next[name] = h.sources[name]; next[name] == nil || next[name].name != d.Name || !reflect.DeepEqual(next[name].settings, d.Feed) {
			next[name] = &source{name: d.Name, settings: d.Feed}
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
		s.monitor = connect.NewMonitor(h.options.Log.With("source", s.name), h.options.Backoff)
		s.feed = feed.New(feed.Options{
			Machine: h.options.Machine, Name: s.name, Settings: s.settings, Source: newSource(s.name, s.settings, s.monitor), Monitor: s.monitor,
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
		all = append(all, SourceStatus{s.name, s.settings.Kind(), s.monitor.Health(), s.feed.Stats()})
	}
	return all
}
