package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
)

// A cluster gives one input to a single machine, and to some partitions that each get their own rows.
//
// Watermarks are per partition, so it keeps them alike: no row is late or moves one, and only advances do. Every
// partition has a first row at the same instant, and each arrival has its own reading of the wall clock.
type cluster struct {
	*scenario
	single    *machine.Machine
	parts     []*machine.Machine
	want, got outcome
	second    instant // the wall clock, as the steps set it
	nanos     instant // and what is added to it
	netted    map[string]bool

	refused  map[*query]bool
	stateful int // how many queries were accepted that read a keyed stream, and are no plain filters
}

// patience is more than any row is out of order.
const patience = 6 * second

func newCluster(sc *scenario, count int, layouts []string) (*cluster, error) {
	c := &cluster{scenario: sc, want: outcome{}, got: outcome{}, second: start, netted: map[string]bool{}, refused: map[*query]bool{}}
	options := machine.Options{
		Policy: sc.policy, Batch: sc.batch, Seed: sc.seed, Deliver: c.want.collect(always),
		Now: func() time.Time { return time.Unix(0, int64(c.second+c.nanos)) },
	}
	c.single, _ = machine.New(nil, options)
	for i := range count {
		options.Share, options.Deliver = partition.Share{Index: i, Count: count}, c.got.collect(always)
		m, _ := machine.New(nil, options)
		c.parts = append(c.parts, m)
	}
	for i, s := range sc.sources {
		if s.isTimed && !s.isTable {
			s.lateness = 3600 * second
		}
		text := s.String()
		if i < len(layouts) && layouts[i] != "" {
			text = strings.TrimSuffix(text, "}}") + ", " + layouts[i] + "}}"
		}
		if _, err := c.define(yamlFile(text)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *cluster) all() []*machine.Machine { return append(slices.Clip(c.parts), c.single) }

// define adds definitions to every machine, unless the partitions refuse them.
func (c *cluster) define(f file) (accepted bool, err error) {
	for i, m := range c.all() {
		_, err := m.Define(f.name, []byte(f.text), "")
		if problems, ok := errors.AsType[catalog.Problems](err); ok && i == 0 && strings.Contains(problems.Error(), "in a cluster, ") {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("%s: %w", f.text, err)
		}
	}
	return true, nil
}

// placeOf returns the partition that takes a row, or -1 for all.
func (c *cluster) placeOf(s *catalog.Source, rows *column.Batch) int {
	switch {
	case len(s.PartitionBy) > 0:
		return int(partition.Assign(rows, s.PartitionBy, len(c.parts), nil)[0])
	case s.Table != nil, s.Broadcast:
		return -1
	}
	return partition.Home
}

func batchOf(s *catalog.Source, r row) *column.Batch {
	rows := column.NewBatch(s.Plan().Types()...)
	for i, v := range r {
		rows.Columns[i].AppendValue(toColumn(v))
	}
	rows.Len = 1
	return rows
}

func (c *cluster) push(p push) {
	for i, m := range c.all() {
		in := machine.Input{Source: m.Source(p.source.name)}
		if in.Rows = batchOf(in.Source, p.row); p.deletes {
			in.Deletes = []bool{true}
		}
		if place := c.placeOf(in.Source, in.Rows); m == c.single || place < 0 || place == i {
			m.Push(in)
		}
	}
	c.nanos += 10
	for _, m := range c.all() {
		m.Tick()
	}
}

// begin gives every partition a row of each stream that it takes any of.
func (c *cluster) begin() error {
	for _, s := range c.sources[:streamCount] {
		reached, declared := map[int]bool{}, c.single.Source(s.name)
		for n := range int64(100) {
			r := row{start - 2*patience, n, n, float64(n), fmt.Sprint(n), n%2 == 0}
			if place := c.placeOf(declared, batchOf(declared, r)); !reached[place] {
				reached[place] = true
				c.push(push{source: s, row: r})
			}
		}
	}
	return c.tick(start)
}

func (c *cluster) tick(now instant) (err error) {
	c.second = now
	for _, m := range c.all() {
		m.Tick()
		for _, s := range c.sources[:streamCount] {
			if s.isTimed && err == nil {
				_, err = m.Advance(m.Source(s.name), int64(now-patience))
			}
		}
	}
	return err
}

func (c *cluster) step(s step) (err error) {
	switch s := s.(type) {
	case push:
		c.push(s)
	case tick:
		return c.tick(instant(s))
	case define:
		return c.defineQuery(s.query)
	}
	if q := about(s); q == nil || c.refused[q] {
		return nil
	}
	for _, m := range c.all() {
		switch s := s.(type) {
		case drop:
			err = cmp.Or(err, m.RemoveQuery(s.query.name))
		case put:
			names, rows := instanceRows(s)
			err = cmp.Or(err, m.AddInstances(s.query.name, names, rows))
		case remove:
			_, failed := m.RemoveInstances(s.query.name, s.id)
			err = cmp.Or(err, failed)
		}
	}
	return err
}

func (c *cluster) defineQuery(q *query) error {
	lacks := func(s *scan) bool {
		return s.isNamed() && c.refused[s.query] || s.window != nil && s.window.isStored && !c.has(s.name)
	}
	if slices.ContainsFunc(q.scans, lacks) {
		c.refused[q] = true
		return nil
	}
	accepted, err := c.define(q.file())
	if c.refused[q] = !accepted; accepted {
		c.note(q.name)
	}
	return err
}

func (c *cluster) has(name string) bool {
	_, found := c.single.Describe(name)
	return found
}

func (c *cluster) note(name string) {
	q := c.parts[0].Query(name)
	c.netted[name] = c.netted[name] || !q.IsStream
	c.stateful += rank(!q.Home && !q.Plain)
}

// read adds what the relations, the alerts, the tables and the windows hold to the outcomes.
func (c *cluster) read(label string) {
	for _, m := range c.all() {
		o := c.got
		if m == c.single {
			o = c.want
		}
		add := func(name string, r machine.Row) {
			if r.Instance != nil {
				name += "/" + r.Instance.ID
			}
			o[label+" "+name] = append(o[label+" "+name], result{row: rowOf(r.Batch, r.At)})
		}
		for _, e := range m.Entries() {
			held, found := m.TableContents(e.Name)
			if !found {
				held, found = m.WindowContents(e.Name)
			}
			if !found {
				held, _ = m.QueryContents(e.Name, machine.Pick{}, 1<<30, func(string) {})
			}
			for _, r := range held.Rows {
				add(e.Name, r)
			}
		}
		pending, firing := m.Alerts(func(string) bool { return true }, machine.Pick{}, 1<<30)
		for _, a := range append(pending.Alerts, firing.Alerts...) {
			add(fmt.Sprint("alert ", a.Firing, a.Since, " ", a.Query), a.Row)
		}
	}
}

// run takes the steps, and compares the bags of results at each instant. The changes of a relation are netted first,
// as a row may leave on one partition while an equal one enters on another.
func (c *cluster) run(steps []step) error {
	for n, s := range append(slices.Clip(steps), tick(start+1000*second)) {
		if n == len(steps) || n == len(steps)/2 {
			c.read(fmt.Sprint("before step ", n))
		}
		if err := c.step(s); err != nil {
			return fmt.Errorf("%v: %w", s, err)
		}
	}
	for _, key := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(c.got)), maps.Keys(c.want)))) {
		surplus := map[string]int{}
		for sign, results := range map[int][]result{1: c.got[key], -1: c.want[key]} {
			for _, r := range results {
				if r.removed && c.netted[queryOf(key)] {
					r.removed = false
					surplus[r.String()] -= sign
				} else {
					surplus[r.String()] += sign
				}
			}
		}
		if maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 }); len(surplus) > 0 {
			words := strings.Fields(queryOf(key))
			d, _ := c.single.Describe(words[len(words)-1])
			return fmt.Errorf("%s: the partitions give so many more than one machine: %v\n%s", key, surplus, d.JSON)
		}
	}
	return nil
}

// borderline queries lie just on either side of what a cluster takes, where few random ones do.
var borderline = []string{
	"SELECT x.k, y.k FROM a x LEFT JOIN b [RANGE 5s] y ON x.i = y.k",
	"SELECT x.k, y.i FROM a x LEFT JOIN bag t ON x.k = t.k LEFT JOIN b [RANGE 5s] y ON y.k = t.k",
	"SELECT t.k, x.i FROM bag t LEFT JOIN a [RANGE 5s] x ON x.k = t.k WHERE t.k = 1",
	"SELECT t.k, x.i FROM bag t LEFT JOIN a [RANGE 5s] x ON x.k = t.k WHERE x.i > 0",
	"SELECT coalesce(x.k, y.k) AS c, count(*) FROM a [RANGE 5s] x FULL JOIN b [RANGE 5s] y ON x.k = y.k GROUP BY c",
	"SELECT k FROM bag INTERSECT SELECT k FROM a [RANGE 5s]",
	"SELECT k FROM a [RANGE 5s] EXCEPT SELECT k FROM bag",
	"SELECT k FROM bag EXCEPT SELECT k FROM a [RANGE 5s]",
	"SELECT ISTREAM(f) FROM a [PARTITION BY k ROWS 1]",
}

func (c *cluster) defineBorderline() error {
	for i, sql := range borderline {
		name := fmt.Sprint("border", i)
		if accepted, err := c.define(sqlFile(fmt.Sprintf(selectInto, name, sql))); err != nil {
			return err
		} else if accepted {
			c.netted[name] = !c.single.Query(name).IsStream
		}
	}
	return nil
}

func TestPartitionsGiveWhatOneMachineGives(t *testing.T) {
	t.Parallel()
	size := scale{
		rows: 60, queries: 30, churn: 15, keys: 4, window: 6, minWindow: 1, items: []int{1, 1, 1, 2, 2, 2, 3},
		instances: 6, run: 4, rich: 90, byKey: 90,
	}
	var stateful, refused int
	for _, seed := range seeds(*seedCount / 5) {
		sc, g := randomScenario(seed, size, false), &generator{Rand: rand.New(rand.NewPCG(seed, 5))}
		keyed := "partition_by: " + pick(g, "k", "k", "k", "k", "k", "k", "k", "f", "[k, f]")
		other := func() string {
			if g.oneIn(5) {
				return pick(g, "partition_by: d", "")
			}
			return pick(g, keyed, keyed, "broadcast: true")
		}
		layouts := []string{keyed, other(), other()}
		c, err := newCluster(sc, 2+g.IntN(3), layouts)
		for _, w := range sc.stored {
			if err == nil {
				_, err = c.define(w.file())
			}
		}
		if err == nil {
			err = cmp.Or(c.defineBorderline(), c.begin(), c.run(sc.steps))
		}
		if err != nil {
			t.Errorf("to repeat this: go test ./internal/oracle -run PartitionsGive -seed %d\n%q\n%v", seed, layouts, err)
			continue
		}
		stateful += c.stateful
		for _, is := range c.refused {
			refused += rank(is)
		}
	}
	t.Logf("of the queries with state over keyed streams, %d were accepted and %d refused", stateful, refused)
	if *onlySeed == 0 && (stateful < refused/5 || refused == 0) {
		t.Error("too few of one kind")
	}
}
