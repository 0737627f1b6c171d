package machine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/output"
)

// routes remember, until the definitions next change, which queues each query's results go to.
type routes struct {
	byName  map[string]*route // a query in a cohort and its twin share one
	byID    []knownRoute      // by the engine's number for a query
	era     uint64            // how often they have been forgotten
	encoder *output.Encoder
	line    []byte
	stirred []*outbox.Queue
}

type route struct {
	queues []*outbox.Queue
	seq    uint64 // of the query's latest result
}

type knownRoute struct {
	query *engine.Query
	era   uint64
	route *route // nil if it has no sink
}

func (r *routes) forget() {
	r.byName = nil
	r.era++
}

func (m *Machine) routeOf(q *engine.Query) *route {
	r := &m.sinks.routes
	if missing := int(q.ID) + 1 - len(r.byID); missing > 0 {
		r.byID = append(r.byID, make([]knownRoute, missing)...)
	}
	known := &r.byID[q.ID]
	if known.query != q || known.era != r.era {
		*known = knownRoute{q, r.era, m.routeNamed(q.Name)}
	}
	return known.route
}

func (m *Machine) routeNamed(query string) *route {
	r, q := &m.sinks.routes, m.catalog.Query(query)
	if known := r.byName[query]; known != nil || q == nil || len(q.To) == 0 {
		return known
	}
	made := new(route)
	for _, name := range q.To {
		if queue := m.sinks.byName[strings.ToLower(name)]; queue != nil {
			made.queues = append(made.queues, queue)
		}
	}
	if len(made.queues) == 0 {
		return nil
	}
	if m.options.Seq != nil {
		made.seq = m.options.Seq(query)
	}
	if r.byName == nil {
		r.byName = map[string]*route{}
	}
	r.byName[query] = made
	return made
}

// enqueue gives results to their sinks' queues, with the seqs that they are about to be delivered under.
func (m *Machine) enqueue(results *engine.Results) {
	r, encoding := &m.sinks.routes, false
	for i := range results.List {
		to := m.routeOf(results.Query(results.List[i].Query))
		if to == nil {
			continue
		}
		if to.seq++; results.Replayed {
			continue
		}
		if !encoding {
			encoding = true
			r.encoder.Reset(results)
		}
		if r.line = r.encoder.Append(r.line[:0], i, to.seq); m.options.Share.InCluster() {
			tail, _ := r.encoder.Tail(i)
			r.line = append(m.appendPartition(r.line[:len(r.line)-len(tail)]), tail...)
		}
		r.send(to, m.now)
	}
	m.commitQueues()
}

// enqueueReleased is enqueue for a result that a view had withheld, given its line from after the seq.
func (m *Machine) enqueueReleased(to *route, view string, seq uint64, text []byte) {
	r := &m.sinks.routes
	r.line = literal.AppendQuoted(append(r.line[:0], `{"query":`...), []byte(view))
	r.line = append(m.appendPartition(strconv.AppendUint(append(r.line, `,"seq":`...), seq, 10)), text...)
	r.send(to, m.now)
}

// appendPartition adds what follows the seq in a cluster, where each partition counts for itself.
func (m *Machine) appendPartition(line []byte) []byte {
	if !m.options.Share.InCluster() {
		return line
	}
	return strconv.AppendInt(append(line, `,"partition":`...), int64(m.options.Share.Index), 10)
}

func (r *routes) send(to *route, now int64) {
	for _, q := range to.queues {
		if q.Append(now, r.line); !slices.Contains(r.stirred, q) {
			r.stirred = append(r.stirred, q)
		}
	}
}

func (m *Machine) commitQueues() {
	r := &m.sinks.routes
	for _, q := range r.stirred {
		q.Commit()
	}
	if len(r.stirred) > 0 {
		m.noteBlocking()
	}
	r.stirred = r.stirred[:0]
}
