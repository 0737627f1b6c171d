package gateway

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// recordRoutes are the lists of things that have happened, oldest first.
func (g *Gateway) recordRoutes() routes {
	return relaying(routes{
		"GET /v1/streams/{name}/rejected": g.getRejected,
		"GET /v1/tables/{name}/rejected":  g.getRejected,
		"GET /v1/views/{name}/history":    g.getViewHistory,
		"GET /v1/sinks/{name}/refused":    g.getRefused,
	})
}

// collectByTime returns the entries of the partitions' lists under a key, oldest first.
func collectByTime[T any](g *Gateway, r *http.Request, key string, at func(T) string) (all []part[T], err error) {
	lists, err := collect[map[string][]T](r.Context(), g, passed(r, nil))
	for _, list := range lists {
		for _, entry := range list.said[key] {
			all = append(all, part[T]{list.partition, entry})
		}
	}
	slices.SortStableFunc(all, func(a, b part[T]) int { return cmp.Compare(instantOf(at(a.said)), instantOf(at(b.said))) })
	return all, err
}

func (g *Gateway) getRejected(w http.ResponseWriter, r *http.Request) error {
	all, err := collectByTime(g, r, "rejected", func(row server.RejectedRow) string { return row.At })
	if err != nil {
		return err
	}
	source, err := collect[server.Description](r.Context(), g, askParent(r))
	if err != nil {
		return err
	}
	rows, byKind := []server.RejectedRow{}, map[string]int{}
	for _, row := range slices.Backward(all) {
		if source[0].said.IsBroadcast && row.said.Kind == "late" && row.partition != partition.Home {
			continue // every partition got it
		}
		if byKind[row.said.Kind]++; byKind[row.said.Kind] <= machine.RejectedKept {
			rows = append(rows, row.said)
		}
	}
	slices.Reverse(rows)
	server.WriteJSON(w, http.StatusOK, map[string][]server.RejectedRow{"rejected": rows})
	return nil
}

func (g *Gateway) getViewHistory(w http.ResponseWriter, r *http.Request) error {
	all, err := collectByTime(g, r, "history", func(change server.ViewChange) string { return change.At })
	if err != nil {
		return err
	}
	type placedChange struct {
		server.ViewChange
		Partition int `json:"partition"`
	}
	history := []placedChange{}
	for _, change := range all {
		history = append(history, placedChange{change.said, change.partition})
	}
	server.WriteJSON(w, http.StatusOK, map[string][]placedChange{"history": history})
	return nil
}

func (g *Gateway) getRefused(w http.ResponseWriter, r *http.Request) error {
	all, err := collectByTime(g, r, "refused", func(result server.RefusedResult) string { return result.At })
	if err != nil {
		return err
	}
	latest := []server.RefusedResult{}
	for _, result := range all[max(len(all)-outbox.RefusalsKept, 0):] {
		latest = append(latest, result.said)
	}
	server.WriteJSON(w, http.StatusOK, map[string][]server.RefusedResult{"refused": latest})
	return nil
}
