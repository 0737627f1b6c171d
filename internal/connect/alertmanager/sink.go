// Package alertmanager sends alerts to Prometheus's Alertmanager, by its API v2.
//
// Alertmanager keeps alerts only in memory, and ends each at its endsAt, so what is firing has to be sent again and again.
// A sink resends from its own table, which follows the results that it has delivered. So a resend can neither overtake
// a result that waits in the queue, nor undo one that has left it.
//
// The table lacks what fired before a restart, and has what vanished with its query. A census of the machine mends both.
// That is ahead of the table by whatever waits in the queue, so it is held until delivery gets to where it was taken:
//
//	queue    +a  -b | -a      the census, at the bar, has a and not b
//	table    b → a b → a      and is compared with it here, after -b and before -a
package alertmanager

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/labels"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	defaultResend = time.Minute
	resendsAhead  = 4 // how far off a firing alert's endsAt is
	resendBatch   = 500
	handOver      = time.Minute // for which a partition may have no owner, however short its resend, before its alerts lapse
)

// A Machine is the part of a [machine.Machine] that a sink reads.
type Machine interface {
	Rule(query string) (machine.Rule, bool)
	Census(sink string, most int) machine.Census
	Settled(sink string) uint64
}

// A Sink is a [connect.Sink] and a [connect.Tender] for the replicas of one Alertmanager.
type Sink struct {
	name     string
	machine  Machine
	replicas replicas
	resend   time.Duration
	lasts    time.Duration // a firing alert, from when it is sent

	table    map[string]alert // by key: what is firing, and what has resolved but is to be said again
	forms    map[string]*form // by query. They outlast it until the next census, for its results that still wait.
	census   *machine.Census  // that delivery has yet to get to
	resendAt time.Time
	mended   bool // a census has been compared with the table since the last resend
}

// New returns a sink that has not connected.
func New(name string, settings *connectors.AlertmanagerSink, seat connect.Seat, m Machine, log *slog.Logger) *Sink {
	s := &Sink{
		name: name, machine: m, replicas: newReplicas(settings, seat, log), resend: cmp.Or(settings.Resend, defaultResend),
		table: map[string]alert{}, forms: map[string]*form{},
	}
	if s.lasts = resendsAhead * s.resend; seat.InCluster() {
		s.lasts = max(s.lasts, s.resend+handOver)
	}
	return s
}

// Close implements [connect.Sink]. What is firing stays so, for the sink or the process that comes next.
func (s *Sink) Close() {
	for _, r := range s.replicas.all {
		r.poster.Close()
	}
}

// Send implements [connect.Sink].
func (s *Sink) Send(ctx context.Context, results []connect.Result) (int, error) {
	s.reach(results[0].Number - 1)
	if s.census != nil {
		results = results[:min(uint64(len(results)), s.census.Queued-results[0].Number+1)]
	}
	alerts, unfit := s.convert(results)
	if len(alerts) == 0 {
		return 0, unfit
	}
	if err := s.post(ctx, alerts); err != nil {
		return 0, err
	}
	for _, a := range alerts {
		s.table[a.key] = a
	}
	return len(alerts), unfit
}

// convert returns an alert for each result, up to the first that it has to refuse.
func (s *Sink) convert(results []connect.Result) (alerts []alert, refusal error) {
	latest, looked := map[string]alert{}, map[string]bool{}
	for _, r := range results {
		row, err := r.Fields()
		if err != nil {
			return alerts, err
		}
		if !looked[row.Query] {
			looked[row.Query] = true
			if rule, runs := s.machine.Rule(row.Query); runs {
				s.forms[row.Query] = newForm(&rule)
			}
		}
		if s.forms[row.Query] == nil {
			return alerts, &connect.Refusal{Err: fmt.Errorf("the query %q was deleted before this was sent, so its labels are not known", row.Query)}
		}
		a := s.forms[row.Query].alert(row)
		before, found := latest[a.key]
		if !found {
			before = s.table[a.key]
		}
		if a.StartsAt = r.At; row.Op == "-" {
			a.StartsAt = before.StartsAt
			a.resolve(r.At)
		}
		alerts, latest[a.key] = append(alerts, a), a
	}
	return alerts, nil
}

func (s *Sink) post(ctx context.Context, alerts []alert) error {
	alerts, lapse := slices.Clone(alerts), time.Now().Add(s.lasts)
	for i := range alerts {
		if a := &alerts[i]; a.isFiring() {
			a.resolve(lapse)
		}
	}
	return s.replicas.post(ctx, alerts)
}

// Tend implements [connect.Tender].
func (s *Sink) Tend(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	due := !now.Before(s.resendAt)
	if due && s.census == nil {
		s.census = new(s.machine.Census(s.name, math.MaxInt))
	}
	if s.reach(s.machine.Settled(s.name)); due || s.mended {
		if err := s.resendAll(ctx); err != nil {
			return 0, err
		}
		s.resendAt, s.mended = now.Add(s.resend), false
	}
	if s.census != nil {
		return 0, nil // results wait, and this is called again after the next batch of them
	}
	return time.Until(s.resendAt), nil
}

// reach compares the table with the census, if that was taken within so many results.
func (s *Sink) reach(settled uint64) {
	if s.census == nil || settled < s.census.Queued {
		return
	}
	now, firing := time.Now(), map[string]bool{}
	clear(s.forms)
	for _, r := range s.census.Relations {
		f := newForm(&r.Rule)
		s.forms[r.Rule.Name] = f
		for _, row := range r.Contents.Rows {
			a := f.alert(labels.FieldsOf(r.Rule.Name, r.Contents.Columns, row))
			a.StartsAt = now // if Alertmanager has it already, it keeps the earlier start
			if known, found := s.table[a.key]; found && known.isFiring() {
				a.StartsAt = known.StartsAt
			}
			s.table[a.key], firing[a.key] = a, true
		}
	}
	for key, a := range s.table {
		switch {
		case firing[key] || !a.isFiring():
		case a.once: // resolving it now could come before its notification, so it is left to lapse
			delete(s.table, key)
		default:
			a.resolve(now)
			s.table[key] = a
		}
	}
	s.census, s.mended = nil, true
}

// resendAll sends the whole table. With nothing in it, that still tells whether Alertmanager can be reached.
//
// A resolution is sent again for a replica that missed it, or whose clock was behind and so took it for one yet to come.
// It is forgotten once every replica has had that, or when the alert would have lapsed anyway.
func (s *Sink) resendAll(ctx context.Context) error {
	s.replicas.wake()
	if err := s.resendSome(ctx, slices.AppendSeq([]alert{}, maps.Values(s.table))); err != nil {
		return err
	}
	missed := s.replicas.anyRests()
	maps.DeleteFunc(s.table, func(_ string, a alert) bool {
		return !a.isFiring() && (!missed || time.Since(a.EndsAt) > s.lasts)
	})
	return nil
}

// resendSome halves what is too much for one request, or is refused, so that one bad alert lets no other lapse.
func (s *Sink) resendSome(ctx context.Context, alerts []alert) error {
	if len(alerts) <= resendBatch {
		switch err := s.post(ctx, alerts); {
		case !isRefusal(err) || len(alerts) == 0:
			return err
		case len(alerts) == 1:
			s.replicas.log.Warn("Alertmanager refused an alert that was resent", "query", alerts[0].Labels["alertname"], "err", err.Error())
			return nil
		}
	}
	if err := s.resendSome(ctx, alerts[:len(alerts)/2]); err != nil {
		return err
	}
	return s.resendSome(ctx, alerts[len(alerts)/2:])
}
