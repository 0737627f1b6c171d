package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"
)

func (g *Gateway) alertRoutes() routes { return relaying(routes{"GET /v1/alerts": g.getAlerts}) }

type alert struct {
	Query, State string
	Since        time.Time
}

type alertList struct {
	Alerts          []listed[alert]
	Pending, Firing int
}

// getAlerts answers with the union of the partitions' alerts, in a single machine's order.
func (g *Gateway) getAlerts(w http.ResponseWriter, r *http.Request) error {
	parts, err := collect[alertList](r.Context(), g, passed(r, nil))
	if err != nil {
		return err
	}
	var all alertList
	for _, p := range parts {
		all = alertList{append(all.Alerts, p.said.Alerts...), all.Pending + p.said.Pending, all.Firing + p.said.Firing}
	}
	slices.SortStableFunc(all.Alerts, func(a, b listed[alert]) int {
		return cmp.Or(cmp.Compare(a.fields.Query, b.fields.Query), a.fields.Since.Compare(b.fields.Since), cmp.Compare(a.fields.State, b.fields.State))
	})
	var kept []json.RawMessage
	most, byState, totals := limitOf(r, math.MaxInt), map[string]int{}, ""
	for _, a := range all.Alerts {
		if byState[a.fields.State]++; byState[a.fields.State] <= most {
			kept = append(kept, a.text)
		}
	}
	if most != math.MaxInt {
		totals = fmt.Sprintf(`,"pending":%d,"firing":%d`, all.Pending, all.Firing)
	}
	writeList(w, "alerts", kept, totals)
	return nil
}
