package oracle

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
)

// outcome has the results of each query and instance, by [resultKey].
type outcome map[string][]result

// A driver gives a scenario to a machine.
type driver struct {
	*scenario
	machine  *machine.Machine
	service  *service // nil for a machine with no log
	random   *rand.Rand
	now      instant
	readings outcome // by [readingKey]

	// For a replay.
	first, reached instant
	lastPush       map[*source]int
}

// A report is what a run leaves besides its results.
type report struct {
	machine.Stats
	readings outcome
}

// drive runs a history's scenario, and returns a failed command or a panic as an error.
func drive(h *history, deliver func(*engine.Results)) (_ report, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	d := &driver{scenario: h.scenario, random: rand.New(rand.NewPCG(h.seed, 3)), now: start, reached: dawn, lastPush: map[*source]int{}}
	d.readings = outcome{}
	d.first, _ = h.extent(true)
	options := machine.Options{
		Policy: h.policy, Batch: h.batch, Seed: h.seed, Workers: 1 + int(h.seed/2%3), Replay: h.isReplay, Deliver: deliver,
		Now: func() time.Time { return time.Unix(0, int64(d.now)) },
	}
	if h.isLogged() {
		d.service = newService(options)
		if d.machine, err = d.service.start(); err != nil {
			return report{}, err
		}
		defer func() { _ = d.service.folder.Close() }()
		return d.finish()
	}
	if slices.ContainsFunc(h.stored, func(s *stored) bool { return s.onDisk }) {
		folder, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data", CacheBytes: 1 << 10})
		if err != nil {
			return report{}, err
		}
		defer folder.Close()
		options.Space = spill.In(folder)
	}
	if d.machine, err = machine.New(nil, options); err != nil {
		return report{}, err
	}
	return d.finish()
}

func (d *driver) finish() (report, error) {
	if err := d.run(); err != nil {
		return report{}, err
	}
	return report{d.machine.Stats(), d.readings}, nil
}

func (d *driver) run() error {
	if err := d.define("", d.declarations()...); err != nil {
		return err
	}
	if d.until != never {
		d.machine.StopAt(int64(d.until))
	}
	lastDefinition := -1
	for n, s := range d.steps {
		if p, ok := s.(push); ok {
			d.lastPush[p.source] = n
		} else if about(s) != nil {
			lastDefinition = n
		}
	}
	for n := 0; n < len(d.steps); n++ {
		if _, ok := d.steps[n].(push); ok {
			n = d.push(n)
		} else if err := d.command(n); err != nil {
			return fmt.Errorf("%v: %w", d.steps[n], err)
		}
		if err := d.disturb(); err != nil {
			return fmt.Errorf("after %v: %w", d.steps[n], err)
		}
		if d.isReplay && n >= lastDefinition && d.random.IntN(3) == 0 {
			d.promise(n)
		}
	}
	if d.isReplay {
		d.promise(len(d.steps))
		d.machine.Finish()
	}
	return nil
}

func (d *driver) command(n int) (err error) {
	switch s := d.steps[n].(type) {
	case tick:
		d.now = instant(s)
		d.machine.Tick()
	case define:
		err = d.define(s.query.name, s.query.file())
	case read:
		err = d.read(s.query, n)
	case advance:
		_, err = d.machine.Advance(d.machine.Source(s.source.name), int64(s.to))
	case drop:
		err = d.drop(s.query.name)
	case put:
		names, rows := instanceRows(s)
		err = d.machine.AddInstances(s.query.name, names, rows)
	case remove:
		_, err = d.machine.RemoveInstances(s.query.name, s.id)
	}
	return err
}

// push gives the row of step n, with some of its source's that follow at once. It returns the last step that it took.
func (d *driver) push(n int) int {
	s := d.steps[n].(push).source
	in := machine.Input{Source: d.machine.Source(s.name)}
	in.Rows = column.NewBatch(in.Source.Plan().Types()...)
	for _, next := range d.steps[n:min(n+1+d.random.IntN(d.cut), len(d.steps))] {
		p, ok := next.(push)
		if !ok || p.source != s {
			break
		}
		for c, v := range p.row {
			in.Rows.Columns[c].AppendValue(toColumn(v))
		}
		in.Rows.Len, in.Deletes = in.Rows.Len+1, append(in.Deletes, p.deletes)
		if s.isTimed && !s.isTable {
			d.reached = max(d.reached, p.row[colTS].(instant))
		}
	}
	if !slices.Contains(in.Deletes, true) {
		in.Deletes = nil
	}
	if d.machine.Push(in); d.isLogged() && !s.isTimed && !s.isTable {
		d.machine.Tick() // so that the clock follows the stamps at once, and not at the next command
	}
	return n + in.Rows.Len - 1
}

// promise tells a replay what a reader of its files would know after step n.
func (d *driver) promise(n int) {
	if d.machine.NeedsFirstInstant() {
		d.machine.Begin(int64(d.first))
	} else {
		d.machine.Begin(engine.Dawn)
	}
	if d.reached != dawn {
		d.machine.Reach(int64(d.reached))
	}
	for _, s := range d.sources[:streamCount] {
		if d.lastPush[s] <= n {
			d.machine.EndStream(d.machine.Source(s.name).Stream)
		}
	}
}

func instanceRows(p put) (names []string, rows *column.Batch) {
	names = []string{"id"}
	for _, spec := range p.query.params {
		names = append(names, string(spec.name))
	}
	rows = column.NewBatch(slices.Repeat([]column.Type{column.String}, len(names))...)
	for _, in := range p.instances {
		cells := []column.Value{column.StringValue(in.id)}
		for _, spec := range p.query.params {
			v := in.params[spec.name]
			if t, isTime := v.(instant); isTime {
				v = time.Unix(0, int64(t)).UTC().Format(time.RFC3339Nano)
			} else if _, isText := v.(string); !isText && v != nil {
				v = show(v)
			}
			cells = append(cells, toColumn(v))
		}
		rows.AppendValues(cells...)
	}
	return names, rows
}

func toColumn(v value) column.Value {
	switch v := v.(type) {
	case int64:
		return column.IntValue(v)
	case float64:
		return column.DoubleValue(v)
	case string:
		return column.StringValue(v)
	case bool:
		return column.BoolValue(v)
	case instant:
		return column.TimestampValue(int64(v))
	}
	return column.Null(column.Unknown)
}

func fromColumn(v column.Value) value {
	switch {
	case v.Null:
		return nil
	case v.Type == column.Int:
		return v.Int()
	case v.Type == column.Double:
		return v.Double()
	case v.Type == column.Bool:
		return v.Bool()
	case v.Type == column.Timestamp:
		return instant(v.Int())
	}
	return v.Text
}

func rowOf(rows *column.Batch, at int) (r row) {
	for _, v := range rows.Row(at) {
		r = append(r, fromColumn(v))
	}
	return r
}

// collect returns a function that adds to o the results at the wanted instants.
func (o outcome) collect(wanted func(instant) bool) func(*engine.Results) {
	return func(results *engine.Results) {
		for _, r := range results.List {
			if !wanted(instant(r.Instant)) {
				continue
			}
			got := result{at: instant(r.Instant), removed: r.Removed, row: rowOf(results.Rows, int(r.Row))}
			key := keyOf(results, r)
			o[key] = append(o[key], got)
		}
	}
}

func keyOf(results *engine.Results, r engine.Result) string {
	q := results.Query(r.Query)
	return resultKey(q.Name, string(q.InstanceID(r.Instance)))
}
