package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
)

func hasRetired(c *server.InstanceCounts) bool { return c.Retired+c.Failed > 0 }

// retiredOnSeveral reports whether the counts of a template's instances may overlap.
func retiredOnSeveral(parts []part[server.Description]) bool {
	having := 0
	for _, p := range parts {
		if q := p.said.Status.QueryStatus; q != nil && q.Instances != nil && hasRetired(q.Instances) {
			having++
		}
	}
	return having > 1
}

// recount corrects the counts of some templates, so that an instance counts once, in its gravest state.
//
// An instance fires on one partition only, so firings add up. It expires on each, as that one's clock gets there,
// so the most that any has counted includes the rest. That is enough for a template whose instances have all ended in
// one of those ways. Otherwise one may be in two counts, such as one that fired here and then expired elsewhere.
// The partitions then name those that fired or failed, and count their expired ones again without them.
func (g *Gateway) recount(ctx context.Context, counts map[string]*server.InstanceCounts) error {
	asked := map[string]machine.HeadcountForm{}
	for template := range counts {
		asked[template] = machine.HeadcountForm{}
	}
	set := func(template string, retired, failures int) {
		c := counts[template]
		*c = server.InstanceCounts{Running: max(c.Running+c.Retired+c.Failed-retired-failures, 0), Retired: retired, Failed: failures}
		delete(asked, template)
	}
	first, err := g.headcount(ctx, asked)
	for template, c := range first {
		if asked[template] = (machine.HeadcountForm{Named: true}); c.Failed == 0 && min(c.Fired, c.Expired) == 0 {
			set(template, c.Fired+c.Expired, 0)
		}
	}
	if err != nil {
		return err
	}
	named, err := g.headcount(ctx, asked)
	for template, c := range named {
		ended, failures := distinct(slices.Concat(c.FiredIDs, c.FailedIDs)), len(distinct(c.FailedIDs))
		if set(template, len(ended)-failures, failures); c.Expired > 0 {
			asked[template] = machine.HeadcountForm{Without: ended}
		}
	}
	if err != nil {
		return err
	}
	rest, err := g.headcount(ctx, asked)
	for template, c := range rest {
		set(template, counts[template].Retired+c.Expired, counts[template].Failed)
	}
	return err
}

func distinct(hashes []uint64) []uint64 {
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// headcount returns the sum of the partitions' headcounts of each template, but with the most that any has expired.
func (g *Gateway) headcount(ctx context.Context, asked map[string]machine.HeadcountForm) (map[string]machine.Headcount, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	parts, err := collect[map[string]machine.Headcount](ctx, g, internalQuestion(server.HeadcountPath, asked))
	sums := map[string]machine.Headcount{}
	for _, p := range parts {
		for template, c := range p.said {
			sum := sums[template]
			sums[template] = machine.Headcount{
				Fired: sum.Fired + c.Fired, Failed: sum.Failed + c.Failed, Expired: max(sum.Expired, c.Expired),
				FiredIDs: append(sum.FiredIDs, c.FiredIDs...), FailedIDs: append(sum.FailedIDs, c.FailedIDs...),
			}
		}
	}
	return sums, err
}

func internalQuestion(path string, question any) cluster.Request {
	body, _ := json.Marshal(question) // it holds only strings and integers
	return cluster.Request{Method: http.MethodPost, Target: path, Body: body}
}
