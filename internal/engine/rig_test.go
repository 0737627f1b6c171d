package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

const sources = `
x-columns: &columns {ts: timestamp, k: int, x: int, y: int, sym: string}
streams:
  a: {columns: *columns, time: ts}
  b: {columns: *columns, time: ts}
  c: {columns: *columns, time: ts, lateness: 50ms}
tables:
  t: {columns: *columns, key: k}
  u: {columns: *columns, key: k}
  bag: {columns: *columns}
`

// batchRows is the number of rows in one push. Each is a millisecond after the last.
const batchRows = 500

// A rig feeds an engine with generated rows. The engine gets no clock for costs, so every count repeats exactly.
type rig struct {
	*engine.Engine
	t       *testing.T
	catalog *catalog.Catalog
	random  *rand.Rand
	batch   *column.Batch
	now     int64
	draw    func() (k, x, y int) // a row's values; its symbol follows from k

	plans, variants map[string]*plan.Query // by name: as defined, and for the instances last put
}

func newRig(t *testing.T, policy eddy.Policy) *rig {
	return newRigWith(t, engine.Options{Policy: policy})
}

func newRigWith(t *testing.T, options engine.Options) *rig {
	c, problems := catalog.Parse("sources", []byte(sources), "")
	r := &rig{Engine: engine.New(options), t: t, catalog: c, random: rand.New(rand.NewPCG(1, 2))}
	r.check(problems.Err())
	r.plans, r.variants = map[string]*plan.Query{}, map[string]*plan.Query{}
	for _, s := range c.Sources {
		if s.Table != nil {
			r.check(r.AddTable(s.Table))
		} else {
			r.check(r.AddStream(s.Stream))
		}
	}
	r.Tick(window.Never)
	r.batch = column.NewBatch(c.Sources[0].Stream.Types()...)
	r.draw = func() (k, x, y int) { return r.random.IntN(100), r.random.IntN(1000), r.random.IntN(1000) }
	return r
}

func (r *rig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) define(name, sql string) {
	r.t.Helper()
	added, problems := r.catalog.Add("queries", fmt.Appendf(nil, "queries: [{name: %s, sql: %q}]", name, sql), "")
	r.check(problems.Err())
	r.plans[name], _ = added.Queries[0].TakePlan()
	r.check(r.AddQuery(r.plans[name]))
}

func (r *rig) drop(name string) {
	r.t.Helper()
	delete(r.plans, name)
	delete(r.variants, name)
	r.check(r.RemoveQuery(name))
	r.check(r.catalog.RemoveQuery(name))
}

// put gives a template n instances, whose ids count from 0.
func (r *rig) put(template string, n int, params string, values func(id int) []any) {
	r.t.Helper()
	names := append([]string{"id"}, strings.Fields(params)...)
	rows := column.NewBatch(slices.Repeat([]column.Type{column.String}, len(names))...)
	for id := range n {
		cells := []column.Value{column.StringValue(strconv.Itoa(id))}
		for _, v := range values(id) {
			cells = append(cells, column.StringValue(fmt.Sprint(v)))
		}
		rows.AppendValues(cells...)
	}
	groups, err := r.catalog.Query(template).Bind(names, rows)
	r.check(err)
	for _, group := range groups {
		r.variants[template] = group.Plan
		r.check(r.AddInstances(group))
	}
}

// fill draws the next batch, without allocating.
func (r *rig) fill() {
	r.batch.Reset()
	r.batch.Len = batchRows
	for i := range int64(batchRows) {
		k, x, y := r.draw()
		for c, n := range [...]int64{r.now + i*int64(time.Millisecond), int64(k), int64(x), int64(y)} {
			r.batch.Columns[c].AppendWord(uint64(n))
		}
		var text [32]byte
		r.batch.Columns[4].AppendText(strconv.AppendInt(append(text[:0], "symbol-"...), int64(k), 10))
	}
}

// feed gives some sources so many rows each, over the same stretch of time.
func (r *rig) feed(rows int, to ...*catalog.Source) {
	for range rows / batchRows {
		for _, s := range to {
			if r.fill(); s.Table != nil {
				r.Change(s.Table, r.batch, nil)
			} else {
				r.Push(s.Stream, r.batch)
			}
		}
		r.now += batchRows * int64(time.Millisecond)
	}
}

func (r *rig) sources(names string) (list []*catalog.Source) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, r.catalog.Source(name))
	}
	return list
}

// held sums the SteMs of the named sources, or all of them.
func (r *rig) held(names ...string) (sum stats.SteM) {
	for _, s := range r.Stats().SteMs {
		if len(names) == 0 || slices.Contains(names, s.Source) {
			sum.Rows, sum.Bytes, sum.Evictions = sum.Rows+s.Rows, sum.Bytes+s.Bytes, sum.Evictions+s.Evictions
		}
	}
	return sum
}

// work feeds some sources, and returns the predicates evaluated for each row.
func (r *rig) work(rows int, names string) float64 {
	to, before := r.sources(names), r.Stats().Routing.Evaluated
	r.feed(rows, to...)
	return float64(r.Stats().Routing.Evaluated-before) / float64(rows*len(to))
}
