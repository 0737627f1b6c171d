package alertmanager

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/labels"
	"github.com/eddyq/eddyq/internal/machine"
)

// An alert is one as API v2 takes it.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"` // zero while it fires, and set in the copy that is sent

	key  string // its labels, by which Alertmanager knows it
	once bool   // its rule retires as it fires
}

func (a *alert) isFiring() bool { return a.EndsAt.IsZero() }

// resolve ends the alert. Alertmanager refuses one that ends before it starts, as it would if the clock were set back.
// With no start, after a restart, it gets a moment: Alertmanager keeps the start that it has only if the two overlap.
func (a *alert) resolve(at time.Time) {
	if a.EndsAt = at; a.StartsAt.IsZero() || a.StartsAt.After(at) {
		a.StartsAt = at.Add(-time.Millisecond)
	}
}

// A form makes alerts of one query's rows.
type form struct {
	labels      *labels.Scheme
	annotations map[string]string // the column for each name
	once        bool
}

func newForm(r *machine.Rule) *form {
	f := &form{labels.NewScheme(r, labels.Valid, "alertname"), map[string]string{}, r.Once}
	taken := labels.Taken{}
	for i, c := range r.Columns {
		if slices.Contains(r.By, i) {
			f.labels.AddColumn(c.Name)
		} else {
			f.annotations[taken.Claim(labels.Valid(c.Name))] = c.Name
		}
	}
	return f
}

// alert returns a row's alert, with no times.
func (f *form) alert(row *connect.Fields) alert {
	a := alert{Labels: map[string]string{"alertname": row.Query}, Annotations: map[string]string{}, once: f.once}
	for i, value := range f.labels.Values(row) {
		if value != "" { // to Alertmanager an empty label is none
			a.Labels[f.labels.Names[i]] = value
		}
	}
	for name, column := range f.annotations {
		if value := connect.Text(row.Row[column]); value != "" {
			a.Annotations[name] = value
		}
	}
	key, _ := json.Marshal(a.Labels) //nolint:errchkjson // strings cannot fail
	a.key = string(key)
	return a
}
