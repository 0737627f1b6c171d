package machine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
)

// A rig is a machine with a stream s(n int), on a clock that moves only when told to.
type rig struct {
	*machine.Machine
	t       *testing.T
	dir     string
	now     time.Time
	results []string // as "QUERY[/ID] VALUE"
	waits   []time.Duration
}

func newRig(t *testing.T, rules string) *rig {
	r := &rig{t: t, dir: t.TempDir(), now: time.Unix(1000, 0)}
	var err error
	r.Machine, err = machine.New(nil, machine.Options{
		Now: func() time.Time { return r.now }, Deliver: r.deliver,
		Latency: func(wait time.Duration, _ int) { r.waits = append(r.waits, wait) },
	})
	r.check(err)
	r.check(r.define("streams: {s: {columns: {n: int}}}\n" + rules))
	return r
}

func (r *rig) deliver(results *engine.Results) {
	for _, result := range results.List {
		q := results.Query(result.Query)
		name := q.Name
		if q.Template {
			name += "/" + string(q.InstanceID(result.Instance))
		}
		r.results = append(r.results, fmt.Sprint(name, " ", results.Rows.Columns[0].Int(int(result.Row))))
	}
}

func (r *rig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) define(rules string) error {
	_, err := r.Define("rules.yaml", []byte(rules), r.dir)
	return err
}

func (r *rig) input(n int64) machine.Input {
	rows := column.NewBatch(column.Int)
	rows.AppendValues(column.IntValue(n))
	return machine.Input{Source: r.Source("s"), Rows: rows}
}

// expect checks the results since it was last called, in any order.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	if slices.Sort(r.results); !slices.Equal(r.results, want) {
		r.t.Errorf("got %q, want %q", r.results, want)
	}
	r.results = nil
}

func TestQueriesComeAndGo(t *testing.T) {
	r := newRig(t, "queries: [{name: first, sql: SELECT n FROM s}]")
	r.Push(r.input(1))
	r.check(r.define("queries: [{name: Second, sql: SELECT n * 10 FROM s}]"))
	r.Push(r.input(2))
	r.check(r.RemoveQuery("FIRST"))
	r.Push(r.input(3))
	r.expect("Second 20", "Second 30", "first 1", "first 2")

	if err := r.RemoveQuery("first"); !errors.Is(err, machine.ErrNoQuery) {
		t.Errorf("removing it again gave %v", err)
	}
	err := r.define("queries: [{name: good, sql: SELECT n FROM s}, {name: bad, sql: SELECT m FROM s}]")
	if _, ok := errors.AsType[catalog.Problems](err); !ok || len(r.Queries()) != 1 || r.Query("second") == nil {
		t.Errorf("bad rules gave %v, and left %d queries", err, len(r.Queries()))
	}
}

func TestAQueryOutlivesItsReaders(t *testing.T) {
	r := newRig(t, "queries: [{name: double, sql: SELECT n * 2 FROM big}, {name: big, sql: SELECT n FROM s WHERE n > 1}]")
	r.check(r.define("views: [{name: triple, sql: SELECT n * 3 FROM big}]"))
	if err := r.RemoveQuery("big"); !errors.Is(err, catalog.ErrInUse) {
		t.Errorf("removing what others read gave %v", err)
	}
	r.Push(r.input(1))
	r.Push(r.input(2))
	r.expect("big 2", "double 4", "triple 6")

	r.check(errors.Join(r.RemoveQuery("double"), r.RemoveQuery("triple"), r.RemoveQuery("big")))
	r.Push(r.input(3))
	r.expect()
}

func textRows(lines ...string) *column.Batch {
	rows := column.NewBatch(column.String, column.String)
	for _, line := range lines {
		id, level, _ := strings.Cut(line, ",")
		rows.AppendValues(column.StringValue(id), column.StringValue(level))
	}
	return rows
}

func TestInstancesComeAndGo(t *testing.T) {
	r, names := newRig(t, `queries: [{name: over, sql: "SELECT n FROM s WHERE n > :level"}]`), []string{"id", "level"}
	r.check(r.AddInstances("over", names, textRows("low,1", "high,5.5")))
	if err := r.AddInstances("over", names, textRows("good,0", "bad,x")); err == nil {
		t.Error("a level of x was accepted")
	}
	r.Push(r.input(3))
	r.Push(r.input(6))
	r.expect("over/high 6", "over/low 3", "over/low 6")

	if n, err := r.RemoveInstances("OVER", "low", "unknown"); n != 1 || err != nil {
		t.Errorf("removed %d, %v", n, err)
	}
	r.Push(r.input(7))
	r.expect("over/high 7")
}

func TestTheHandedInClockMovesWindows(t *testing.T) {
	r := newRig(t, `queries: [{name: gone, sql: "SELECT DSTREAM(n) FROM s [RANGE 1m]"}]`)
	r.now = r.now.Add(time.Hour) // a push reads the clock itself
	r.Push(r.input(1))
	r.now = r.now.Add(59 * time.Second)
	r.Tick()
	r.expect()
	r.now = r.now.Add(2 * time.Second)
	r.Tick()
	r.expect("gone 1")
}

func TestLatencyCountsFromArrival(t *testing.T) {
	r := newRig(t, "queries: [{name: q, sql: SELECT n FROM s}]")
	in := r.input(1)
	in.Arrived = r.now.Add(-3 * time.Millisecond)
	r.Push(in)
	r.Push(r.input(2))
	if want := []time.Duration{3 * time.Millisecond}; !slices.Equal(r.waits, want) {
		t.Errorf("got %v, want %v", r.waits, want)
	}
}

func TestTablesLoadTheirFiles(t *testing.T) {
	r := newRig(t, "")
	r.check(os.WriteFile(filepath.Join(r.dir, "k.csv"), []byte("k,_op\n1,+\nx,+\n2,+\n1,-\n"), 0o644))
	const rules = `
tables: {%s: {columns: {k: int}, file: k.csv, on_error: %[1]s}}
queries: [{name: q, sql: "SELECT n FROM s JOIN %[1]s ON n = k"}]`

	fault, ok := errors.AsType[*codec.Error](r.define(fmt.Sprintf(rules, "fail")))
	if !ok || fault.Line != 3 || r.Query("q") != nil {
		t.Fatalf("a bad row gave %v, and the query is %v", fault, r.Query("q"))
	}
	r.check(r.define(fmt.Sprintf(rules, "skip")))
	r.Push(r.input(1))
	r.Push(r.input(2))
	r.expect("q 2")
	r.Reject(r.Source("s"), 2)
	if got := fmt.Sprint(r.Stats().Rejected); got != "map[s:2 skip:1]" {
		t.Errorf("rejected: %s", got)
	}
}

func TestCommandsFromManyGoroutines(t *testing.T) {
	r := newRig(t, "queries: [{name: all, sql: SELECT n FROM s}]")
	var group sync.WaitGroup
	for g := range 4 {
		group.Go(func() {
			for range 50 {
				name := fmt.Sprint("q", g)
				err := r.define("queries: [{name: " + name + ", sql: SELECT n FROM s WHERE n < 0}]")
				r.Push(r.input(1))
				r.Stats()
				if err := errors.Join(err, r.RemoveQuery(name)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	r.expect(slices.Repeat([]string{"all 1"}, 200)...)
}

// The ids that a template is loaded with are hashed only when one is first looked up.
func TestLoadedInstancesAreFoundByID(t *testing.T) {
	r := newRig(t, `queries: [{name: q, sql: "SELECT n FROM s WHERE n > :level",
  params: [{id: a, level: 1}, {id: b, level: 2.5}, {id: c, level: 3}]}]`)
	r.check(r.AddInstances("q", []string{"id", "level"}, textRows("b,9", "d,0.5")))
	if removed, err := r.RemoveInstances("q", "c", "e"); removed != 1 || err != nil {
		t.Errorf("removed %d: %v", removed, err)
	}
	r.Push(r.input(5))
	r.expect("q/a 5", "q/d 5")
}
