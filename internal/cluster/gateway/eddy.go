package gateway

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// eddyRoutes are those that look into one eddy, and so are answered by one partition.
func (g *Gateway) eddyRoutes() routes {
	return routes{
		"GET /v1/eddy":                g.getOfOne,
		"GET /v1/queries/{name}/plan": g.getOfOne,
		"GET /v1/views/{name}/plan":   g.getOfOne,
		"POST /v1/queries/{name}/why": g.postWhy,
		"POST /v1/views/{name}/why":   g.postWhy,
	}
}

// chosenPartition returns the partition that a request names, or else home, and its other parameters.
func (g *Gateway) chosenPartition(r *http.Request) (chosen int, others url.Values, err error) {
	if others, err = readParams(r); err != nil || !others.Has("partition") {
		return partition.Home, others, err
	}
	given := others["partition"]
	if chosen, err = strconv.Atoi(given[0]); err != nil || chosen < 0 || chosen >= g.Peers.Count() || len(given) > 1 {
		return 0, nil, server.Refusal(http.StatusBadRequest, "partition cannot be %q: give one number from 0 to %d", strings.Join(given, ","), g.Peers.Count()-1)
	}
	others.Del("partition")
	return chosen, others, nil
}

func (g *Gateway) getOfOne(w http.ResponseWriter, r *http.Request) error {
	chosen, others, err := g.chosenPartition(r)
	if err != nil {
		return err
	}
	got, err := g.ask(r.Context(), chosen, passedWith(r, others, nil))
	if err == nil {
		g.writeOfOne(w, chosen, got)
	}
	return err
}

// maxWhy bounds a row that is asked about, until a partition, which knows row_size, has it.
const maxWhy = 16 << 20

// postWhy asks the chosen partition, which names another if the row is not its own.
func (g *Gateway) postWhy(w http.ResponseWriter, r *http.Request) error {
	chosen, others, err := g.chosenPartition(r)
	if err != nil {
		return err
	}
	row, err := io.ReadAll(io.LimitReader(r.Body, maxWhy+1))
	if err != nil {
		return server.Refusal(http.StatusBadRequest, "cannot read the body: %v", err)
	} else if len(row) > maxWhy {
		return server.Refusal(http.StatusRequestEntityTooLarge, "the body is over %d bytes: send one row", maxWhy)
	}
	ask := passedWith(r, others, row)
	got, err := g.ask(r.Context(), chosen, ask)
	if owner, named := server.RightPartition(got.status, got.body); named {
		if r.URL.Query().Has("partition") {
			return server.Refusal(http.StatusBadRequest, "partition %d answers for this row, not %d: leave out partition", owner, chosen)
		}
		chosen = owner
		got, err = g.ask(r.Context(), chosen, ask)
	}
	if err == nil {
		g.writeOfOne(w, chosen, got)
	}
	return err
}

// writeOfOne passes on an answer, as a JSON object or as text, having added whose it is.
func (g *Gateway) writeOfOne(w http.ResponseWriter, partition int, a answer) {
	switch {
	case a.status != http.StatusOK:
	case a.header.Get("Content-Type") == "application/json":
		a.body = append(fmt.Appendf(nil, `{"partition":%d,`, partition), bytes.TrimPrefix(a.body, []byte("{"))...)
	default:
		a.body = append(fmt.Appendf(nil, "On partition %d of %d:\n\n", partition, g.Peers.Count()), a.body...)
	}
	copyHeaders(w.Header(), a.header, []string{"Vary"})
	a.write(w)
}
