package spill_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
)

var seeds = flag.Uint64("seeds", 1, "the scenarios for each kind of window")

// A rig is a machine, with the results that it has given.
type rig struct {
	*machine.Machine
	t       *testing.T
	options machine.Options
	results []string
	failed  []string

	fs    *faulty.FS
	store *store.Store
	saved int // results before the last checkpoint
}

func newRig(t *testing.T, o machine.Options) *rig {
	r := &rig{t: t, options: o}
	r.options.Now = func() time.Time { return time.Unix(1e9, 0) }
	r.options.Retire = func(x engine.Retirement) { r.failed = append(r.failed, x.Query.Name+": "+x.Reason) }
	r.options.Deliver = func(results *engine.Results) {
		for _, x := range results.List {
			r.results = append(r.results, string(appendResult(nil, results, x)))
		}
	}
	return r
}

func appendResult(text []byte, results *engine.Results, x engine.Result) []byte {
	text = fmt.Appendf(text, "%s %d %t", results.Query(x.Query).Name, x.Instant, x.Removed)
	for _, v := range results.Rows.Row(int(x.Row)) {
		text = v.AppendKey(text)
	}
	return text
}

func (r *rig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() *rig {
	var err error
	r.Machine, err = machine.New(nil, r.options)
	r.check(err)
	return r
}

// open recovers from a file system, which gives again the results since the checkpoint.
func (r *rig) open(fs *faulty.FS) *rig {
	var err error
	if r.store != nil {
		r.check(r.store.Close())
	}
	r.fs, r.results = fs, r.results[:r.saved]
	r.store, err = store.Open(store.Options{FS: fs, Path: "data"})
	r.check(err)
	r.Machine, err = machine.Open(r.store, r.options)
	r.check(err)
	return r
}

func (r *rig) checkpoint() {
	r.check(r.Checkpoint())
	r.saved = len(r.results)
}

// mishap takes a checkpoint, lets the database run ahead of it, crashes, or goes on from a backup.
func (r *rig) mishap(random *rand.Rand) {
	switch random.IntN(16) {
	case 0, 1, 2:
		r.checkpoint()
	case 3, 4:
		r.check(r.store.Sync())
		r.open(r.fs.Reboot())
	case 5:
		r.open(r.fs.Reboot())
	case 6:
		var archive bytes.Buffer
		r.check(r.store.Sync())
		r.check(r.store.Backup(&archive, time.Time{}))
		fs := faulty.New(0)
		_, err := store.Unpack(fs, "data", &archive)
		r.check(err)
		r.open(fs)
	}
}

func (r *rig) run(statements string) {
	r.t.Helper()
	_, err := r.Edit(catalog.Edit{Verb: catalog.Script, Text: []byte(statements)})
	r.check(err)
}

func (r *rig) push(stream string, rows *column.Batch) {
	r.Push(machine.Input{Source: r.Source(stream), Rows: rows})
}

func (r *rig) keys() (n int) {
	keys, err := r.store.DB().NewIter(&pebble.IterOptions{LowerBound: store.Windows.Key(), UpperBound: store.After(store.Windows.Key())})
	r.check(err)
	for more := keys.First(); more; more = keys.Next() {
		n++
	}
	r.check(keys.Close())
	return n
}

const streams = `
CREATE INPUT STREAM s (ts timestamp, k int, x int, name string) TIME ts;
CREATE INPUT STREAM asks (ts timestamp, k int, x int, name string) TIME ts;`

// draw returns n rows from a second on, some of them at one instant. Keys fall out of use, and x drifts upwards.
func draw(random *rand.Rand, second int64, n int) *column.Batch {
	rows := column.NewBatch(column.Timestamp, column.Int, column.Int, column.String)
	for i := range int64(n) {
		row := []column.Value{
			column.TimestampValue(second*1e9 + i/3*3*1e9/int64(n)), column.IntValue(second*4 + random.Int64N(20)),
			column.IntValue(second*10 + random.Int64N(40)), column.StringValue(fmt.Sprint("a long name ", random.IntN(50))),
		}
		if c := 1 + random.IntN(40); c < len(row) {
			row[c] = column.Null(row[c].Type)
		}
		rows.AppendValues(row...)
	}
	return rows
}

// What is defined at each second.
var changes = map[int64]string{
	0: `CREATE INDEX by_k ON w USING HASH (k);
		SELECT w.ts, w.x FROM asks a JOIN w ON w.k = a.k AND w.name = a.name INTO keyed;
		SELECT a.x, w.ts FROM asks a LEFT JOIN w ON abs(w.x - a.x) + abs(w.k - a.k) = 0 INTO unindexed;`,
	5:  `SELECT * FROM w WHERE x % 16 = 0 INTO part;`,
	9:  `CREATE INDEX by_x ON w (name, x);`,
	11: `SELECT w.ts FROM asks a JOIN w ON w.name = a.name AND w.x BETWEEN a.x - 9 AND a.x INTO ranged;`,
	14: `SELECT w.ts, a.ts AS asked FROM asks [RANGE 2s] a JOIN w ON w.x = a.x AND w.k % 4 = a.k % 4 INTO joined;`,
	20: `DROP INDEX by_k; DROP QUERY unindexed;`,
}

func TestADiskWindowGivesWhatOneInMemoryDoesThroughCrashes(t *testing.T) {
	const seconds, perSecond, spared = 28, 750, 8192
	for i, window := range []string{
		"RANGE 2s", "RANGE 3s SLIDE 2s", "ROWS 900", "PARTITION BY k ROWS 9", "PARTITION BY k, name ROWS 1 RANGE 2s",
		"RANGE 25 ON x", "PARTITION BY name RANGE 25 ON x",
	} {
		if testing.Short() && i != 4 {
			continue
		}
		for seed := range *seeds {
			t.Run(fmt.Sprint(window, "/", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				want := newRig(t, machine.Options{}).start()
				got := newRig(t, machine.Options{Batch: 64 << random.IntN(5)}).open(faulty.New(seed))
				defer func() { got.check(got.store.Close()) }()
				want.run(streams + "CREATE MATERIALIZED WINDOW w AS s [" + window + "];")
				got.run(streams + "CREATE DISK MATERIALIZED WINDOW w AS s [" + window + "];")
				for second := range int64(seconds) {
					rows, asks := draw(random, second, perSecond), draw(random, second, 4)
					for _, r := range []*rig{want, got} {
						if changes[second] != "" {
							r.run(changes[second])
						}
						r.push("s", rows)
						r.push("asks", asks)
					}
					got.mishap(random)
				}
				held := compare(want, got)

				// Each row has a key, one in a queue and three in indexes, and may be all of its partition.
				got.checkpoint()
				if keys := got.keys(); keys > 6*(held+spared) || keys < held {
					t.Errorf("%d keys for %d rows", keys, held)
				}
				got.run("DROP QUERY keyed; DROP QUERY part; DROP QUERY ranged; DROP QUERY joined; DROP WINDOW w;")
				got.push("asks", draw(random, seconds, 1))
				if got.checkpoint(); got.keys() > 0 {
					t.Errorf("%d keys are left of the window", got.keys())
				}
			})
		}
	}
}

// compare checks each query's results and the window's rows, and returns how many those are.
func compare(want, got *rig) int {
	t := got.t
	for _, query := range []string{"keyed", "unindexed", "part", "ranged", "joined"} {
		of := func(r *rig) []string {
			return slices.DeleteFunc(slices.Clone(r.results), func(x string) bool { return !strings.HasPrefix(x, query) })
		}
		if a, b := of(got), of(want); !slices.Equal(a, b) || len(b) == 0 {
			t.Errorf("%s gave %d results, which are not the %d that it gives in memory; failures: %q", query, len(a), len(b), got.failed)
		}
	}
	a, _ := got.WindowContents("w")
	b, _ := want.WindowContents("w")
	if !slices.EqualFunc(a.Rows, b.Rows, func(x, y machine.Row) bool { return slices.Equal(x.Batch.Row(x.At), y.Batch.Row(y.At)) }) {
		t.Errorf("the window has %d rows, which are not the %d that it has in memory: %v", len(a.Rows), len(b.Rows), a.Err)
	}
	return len(b.Rows)
}

func TestACheckpointCopiesNoRows(t *testing.T) {
	r, random := newRig(t, machine.Options{}).open(faulty.New(0)), rand.New(rand.NewPCG(1, 1))
	defer func() { r.check(r.store.Close()) }()
	r.run(streams + "CREATE DISK MATERIALIZED WINDOW w AS s [RANGE UNBOUNDED];")
	const rows, rowBytes = 60_000, 32
	for second := range int64(rows / 1000) {
		r.push("s", draw(random, second, 1000))
	}
	r.checkpoint()
	if size, memory := r.StorageStats().CheckpointSize, r.Stats().Memory; max(size, memory) > rows*rowBytes/2 {
		t.Errorf("the checkpoint has %d bytes, and the state %d", size, memory)
	}
}

const lookup = streams + "CREATE DISK MATERIALIZED WINDOW w AS s [ROWS 99];" +
	"SELECT w.x FROM asks a LEFT JOIN w ON w.k = a.k INTO found; SELECT x FROM asks INTO other;"

func setTemporaryFolder(t *testing.T, folder string) {
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
}

func (r *rig) feed() {
	random := rand.New(rand.NewPCG(1, 1))
	r.push("s", draw(random, 0, 30))
	r.push("asks", draw(random, 0, 30))
}

func TestATemporarySpaceHasAFolderOnlyWhileItIsUsed(t *testing.T) {
	folder := t.TempDir()
	setTemporaryFolder(t, folder)
	count := func() int {
		names, _ := os.ReadDir(folder)
		return len(names)
	}
	space := spill.Temporary()
	r := newRig(t, machine.Options{Space: space}).start()
	before := count()
	r.run(lookup)
	r.feed()
	during := count()
	if r.check(space.Close()); before != 0 || during != 1 || count() != 0 || len(r.results) <= 30 {
		t.Errorf("%d, %d and then %d folders; %d results", before, during, count(), len(r.results))
	}
}

func TestAWindowThatFailsTakesOnlyItsReadersWithIt(t *testing.T) {
	setTemporaryFolder(t, filepath.Join(t.TempDir(), "absent"))
	space := spill.Temporary()
	r := newRig(t, machine.Options{Space: space}).start()
	r.run(lookup)
	r.feed()
	if len(r.failed) != 1 || !strings.HasPrefix(r.failed[0], "found: a DISK window") || !strings.Contains(r.failed[0], "set TMPDIR") {
		t.Errorf("the failures are %q", r.failed)
	}
	if len(r.results) != 30 || slices.ContainsFunc(r.results, func(x string) bool { return !strings.HasPrefix(x, "other") }) {
		t.Errorf("the results are %q", r.results)
	}
	if rows, _ := r.WindowContents("w"); !errors.Is(rows.Err, os.ErrNotExist) {
		t.Errorf("its rows are given with the error %v", rows.Err)
	}
	r.check(space.Close())
}

func TestALargeWindowIsNotCopied(t *testing.T) {
	folder, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
	r := newRig(t, machine.Options{Space: spill.In(folder)})
	r.check(err)
	defer func() { r.check(folder.Close()) }()
	r.start().run(streams + "CREATE DISK MATERIALIZED WINDOW w AS s [ROWS 99];")
	rows := column.NewBatch(r.Source("s").Plan().Types()...)
	for second := range int64(70) {
		rows.Reset()
		rows.AppendValues(column.TimestampValue(second*1e9), column.IntValue(0), column.IntValue(0), column.StringValue(strings.Repeat("x", 1<<20)))
		r.push("s", rows)
	}
	if got, _ := r.WindowContents("w"); !errors.Is(got.Err, engine.ErrTooLarge) {
		t.Errorf("%d rows, and the error %v", len(got.Rows), got.Err)
	}
}
