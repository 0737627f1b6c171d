package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

func (g *Gateway) definitionRoutes() routes {
	all := routes{}
	for _, kind := range []string{"streams", "tables", "windows", "queries", "views"} {
		all["GET /v1/"+kind], all["GET /v1/"+kind+"/{name}"] = g.listDefinitions(kind), g.getDefinition
	}
	for _, action := range []string{"pause", "resume", "rebuild"} {
		all["POST /v1/views/{name}/"+action] = g.alterView
	}
	return relaying(all)
}

func (g *Gateway) getDefinition(w http.ResponseWriter, r *http.Request) error {
	return g.writeDefinition(r.Context(), w, passed(r, nil))
}

func (g *Gateway) writeDefinition(ctx context.Context, w http.ResponseWriter, ask cluster.Request) error {
	parts, err := collect[server.Description](ctx, g, ask)
	if err != nil {
		return err
	}
	merged, err := g.mergeDefinitions(ctx, [][]part[server.Description]{parts})
	if err == nil {
		server.WriteJSON(w, http.StatusOK, merged[0])
	}
	return err
}

// A definitionPage has its list under the name of its kind.
type definitionPage struct {
	Streams, Tables, Windows, Queries, Views []server.Description
	Next                                     string
}

func (p definitionPage) list() []server.Description {
	return slices.Concat(p.Streams, p.Tables, p.Windows, p.Queries, p.Views)
}

// listDefinitions cuts the union of the partitions' pages to one page. None of them can have left out a name that
// belongs in it, as its own page would then be full of earlier ones.
func (g *Gateway) listDefinitions(kind string) server.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		pages, err := collect[definitionPage](r.Context(), g, passed(r, nil))
		if err != nil {
			return err
		}
		groups := byName(pages, definitionPage.list, func(d server.Description) string { return d.Name })
		size, next := limitOf(r, server.DefaultPage), ""
		if len(groups) > size || slices.ContainsFunc(pages, func(p part[definitionPage]) bool { return p.said.Next != "" }) {
			groups = groups[:size]
			next = groups[size-1][0].said.Name
		}
		merged, err := g.mergeDefinitions(r.Context(), groups)
		if err == nil {
			writeList(w, kind, merged, nextMember(next))
		}
		return err
	}
}

// mergeDefinitions returns one description for each group of them.
func (g *Gateway) mergeDefinitions(ctx context.Context, groups [][]part[server.Description]) ([]json.RawMessage, error) {
	merged, unsure := make([]server.Description, len(groups)), map[string]*server.InstanceCounts{}
	for i, parts := range groups {
		parts = partsThatCount(parts)
		needsHeadcount := retiredOnSeveral(parts)
		if merged[i] = mergeDescriptions(parts); needsHeadcount && merged[i].Status.QueryStatus != nil && merged[i].Status.Instances != nil {
			unsure[merged[i].Name] = merged[i].Status.Instances
		}
	}
	if err := g.recount(ctx, unsure); err != nil {
		return nil, err
	}
	texts := make([]json.RawMessage, len(merged))
	for i := range merged {
		texts[i] = merged[i].Append(nil)
	}
	return texts, nil
}

// alterView has the nearest partition's server apply an action to all of them, and answers with the whole view.
func (g *Gateway) alterView(w http.ResponseWriter, r *http.Request) error {
	ask := passed(r, nil)
	ask.Once = true
	if _, err := askFor[struct{}](r.Context(), g, g.Peers.Near(), ask); err != nil {
		return err
	}
	err := g.writeDefinition(r.Context(), w, askParent(r))
	if err != nil && !errors.As(err, new(declined)) {
		return server.Refusal(http.StatusServiceUnavailable, "the action is in force, but a partition did not tell how the view now stands: GET %s shortly", askParent(r).Target)
	}
	return err
}
