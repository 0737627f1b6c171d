package gateway

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

func (g *Gateway) resultRoutes() routes {
	return routes{
		"GET /v1/queries/{name}/results": g.getResults(oneQuery),
		"GET /v1/views/{name}/results":   g.getResults(oneQuery),
		"GET /v1/results":                g.getResults(manyQueries),
		"GET /v1/queries/{name}/rows":    g.getRows,
		"GET /v1/views/{name}/rows":      g.getRows,
		"GET /v1/windows/{name}/rows":    g.getRows,
		"GET /v1/tables/{name}/rows":     g.getTableRows,
	}
}

// A reading is a client's request for results. The partitions judge all of it but the cursor.
type reading struct {
	scope  scope
	params url.Values
	follow bool
	after  []uint64 // nil if the client did not say
	sql    []byte
}

func readParams(r *http.Request) (url.Values, error) {
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, server.Refusal(http.StatusBadRequest, "cannot read the parameters: %v", err)
	}
	return params, nil
}

func (g *Gateway) getResults(of scope) server.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		params, err := readParams(r)
		if err != nil {
			return err
		}
		want := reading{scope: of, params: params, follow: !params.Has("to")}
		if follow, err := strconv.ParseBool(params.Get("follow")); err == nil {
			want.follow = follow
		}
		// A browser reconnects to the same address, so the header is newer than any place that is in it.
		if last := r.Header.Get("Last-Event-ID"); last != "" {
			params.Set("after", last)
			params.Del("back")
		}
		if after := params.Get("after"); params.Has("after") {
			if want.after, err = parsePlaces(after, of, g.Peers.Count()); err != nil {
				return server.Refusal(http.StatusBadRequest, "after cannot be %q, as %v: give the cursor of the last result read, or 0 for the start", after, err)
			}
		}
		return g.read(w, r, want)
	}
}

// Select implements [server.Gateway].
func (g *Gateway) Select(w http.ResponseWriter, r *http.Request, sql []byte) error {
	params, err := readParams(r)
	if err != nil {
		return err
	}
	// The client has only the role read, and partitions ask for no token.
	if !params.Has("only") {
		params.Set("only", "select")
	}
	return g.read(w, r, reading{scope: oneSelect, params: params, follow: true, sql: sql})
}

// read answers with the results of all partitions, once it has a place in each.
func (g *Gateway) read(w http.ResponseWriter, r *http.Request, want reading) error {
	sender := server.SenderOf(r)
	ctx, cancel := context.WithCancel(sender.Client())
	defer cancel()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	defer context.AfterFunc(sender.Stopping(), func() {
		switch {
		case want.scope == oneSelect:
			time.AfterFunc(lastWords, stopAsking)
		case want.follow:
			stopAsking()
		}
		time.AfterFunc(lastFetch, cancel)
	})()

	strands := g.strands(r, want)
	if err := openAll(asking, stopAsking, strands); err != nil {
		if no, isRefusal := errors.AsType[declined](err); isRefusal {
			no.write(w)
			return nil
		}
		if sender.Stopping().Err() != nil {
			err = errStopped
		}
		return unreached(ctx, err)
	}
	b := &braid{
		inputs: make([]input, len(strands)), cursor: cursor{scope: want.scope, places: make([]uint64, len(strands))},
		follow: want.follow, events: sender.Events(), stopping: sender.Stopping(), whole: true, woken: make(chan struct{}, 1), cancel: cancel,
	}
	for _, s := range strands {
		b.start(ctx, asking, s)
	}
	sender.Results(b, want.follow && want.after == nil && want.scope != oneSelect)
	cancel()
	b.running.Wait()
	return nil
}

func (g *Gateway) strands(r *http.Request, want reading) []*strand {
	request := passed(r, want.sql)
	request.Target = r.URL.EscapedPath()
	request.Header.Set("Accept", "text/event-stream")
	all := make([]*strand, g.Peers.Count())
	for p := range all {
		all[p] = &strand{peers: g.Peers, partition: p, request: request, params: maps.Clone(want.params), scope: want.scope, follow: want.follow}
		if want.after != nil {
			all[p].params.Set("after", strconv.FormatUint(want.after[p], 10))
		}
	}
	return all
}

// openAll opens every strand or none. It calls cancel, which ends ctx, if one fails.
func openAll(ctx context.Context, cancel context.CancelFunc, strands []*strand) error {
	_, err := cluster.Each(ctx, len(strands), func(opening context.Context, p int) (struct{}, error) {
		// An answer outlives opening, which ends before this call does only if another has failed.
		defer context.AfterFunc(opening, cancel)()
		return struct{}{}, strands[p].open(ctx)
	})
	if err != nil {
		for _, s := range strands {
			s.close()
		}
	}
	return err
}
