package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
)

// A Flip is one query over a stream whose data changes in phases, so that no fixed route suits them all.
type Flip struct {
	Name string

	best    []int                  // the best route of each phase; the query is written for route 0
	sources string                 // for a rule file, with the stream s, whose first column is its time
	sql     func(route int) string // written in the order of a route
	params  []string               // as YAML, if it is a template
	table   func(*column.Batch)    // fills each table
	// row appends the values of a row of s, after its time, and returns how many results it gives.
	row func(phase int, draws *rand.Rand, values []column.Value) ([]column.Value, int)
}

func (f *Flip) rules(route int) []byte {
	params := ""
	if len(f.params) > 0 {
		params = ", params: [" + strings.Join(f.params, ", ") + "]"
	}
	return fmt.Appendf(nil, "%s\nqueries: [{name: q, sql: %q%s}]", f.sources, f.sql(route), params)
}

// Steady returns the first phase alone, for which the query is written in the best order.
func (f Flip) Steady() Flip {
	f.best = f.best[:1]
	return f
}

// Flips returns all that are timed, with so many queries in that of drift.
func Flips(queries int) []Flip {
	return []Flip{joinFlip(), predicateFlip(), shadowFlip(), driftFlip(queries)}
}

// joinFlip joins a stream with two tables. One key finds ten rows every time, and the other once in 1,000 times.
func joinFlip() Flip {
	const keys, rowsPerKey, rarity = 1000, 10, 1000
	joins := [...]string{" JOIN a ON a.k = s.x", " JOIN b ON b.k = s.y"}
	return Flip{
		Name: "join", best: []int{0, 1, 0, 1},
		sources: `streams: {s: {time: ts, columns: {ts: timestamp, x: int, y: int}}}
tables: {a: {columns: {k: int, n: int}}, b: {columns: {k: int, n: int}}}`,
		sql: func(route int) string { return "SELECT a.n AS m, b.n FROM s" + joins[route] + joins[1-route] },
		table: func(rows *column.Batch) {
			for n := range int64(keys * rowsPerKey) {
				rows.AppendValues(column.IntValue(n%keys), column.IntValue(n))
			}
		},
		row: func(phase int, draws *rand.Rand, values []column.Value) (_ []column.Value, results int) {
			x, y := draws.Int64N(keys*rarity), draws.Int64N(keys)
			if x < keys {
				results = rowsPerKey * rowsPerKey
			}
			if phase%2 == 1 {
				x, y = y, x
			}
			return append(values, column.IntValue(x), column.IntValue(y)), results
		},
	}
}

// predicateFlip has ten instances that want the trips that both start and end near a place, by distance_km. No index
// helps. First few trips start there, then few end there, then all do both, and then again few start there. That last
// flip is the hardest to see, as the route in use costs no more than it did.
func predicateFlip() Flip {
	const rarity = 100
	tests := [...]string{"distance_km(lat0, lon0, :lat, :lon) < 5", "distance_km(lat1, lon1, :lat, :lon) < 5"}
	return Flip{
		Name: "predicate", best: []int{0, 1, 1, 0}, params: places(),
		sources: "streams: {s: {time: ts, columns: {ts: timestamp, lat0: double, lon0: double, lat1: double, lon1: double}}}",
		sql:     func(route int) string { return "SELECT lat0 FROM s WHERE " + tests[route] + " AND " + tests[1-route] },
		row: func(phase int, draws *rand.Rand, values []column.Value) (_ []column.Value, results int) {
			results = placeCount
			for end := range tests {
				// A hundredth of a degree is about a kilometre.
				lat, lon := 48+draws.Float64()/100, 11+draws.Float64()/100
				if rare := [...]int{0, 1, -1, 0}[phase]; end == rare && draws.IntN(rarity) > 0 {
					lat, results = lat+0.5, 0
				}
				values = append(values, column.DoubleValue(lat), column.DoubleValue(lon))
			}
			return values, results
		},
	}
}

const placeCount = 10

// places are all within a kilometre or so of 48°N 11°E.
func places() (params []string) {
	for i := range placeCount {
		params = append(params, fmt.Sprintf("{id: u%d, lat: 48.00%[1]d, lon: 11.00%[1]d}", i))
	}
	return params
}

// shadowFlip has four cheap predicates that take turns at passing one row in 1,000, ahead of one that costs a hundred
// times as much. Few rows get that far, so a policy that tries it on every sample can afford few samples.
func shadowFlip() Flip {
	const tests, rarity = 4, 1000
	best := []int{0, 3, 2, 1}
	return Flip{
		Name: "shadow", best: best, params: places(),
		sources: "streams: {s: {time: ts, columns: {ts: timestamp, lat: double, lon: double, n: int, c0: int, c1: int, c2: int, c3: int}}}",
		sql: func(route int) string {
			sql := []byte("SELECT n FROM s WHERE ")
			for test := range tests {
				sql = fmt.Appendf(sql, "n %% 7 < c%d AND ", (route+test)%tests)
			}
			return string(sql) + "distance_km(lat, lon, :lat, :lon) < 5"
		},
		row: func(phase int, draws *rand.Rand, values []column.Value) (_ []column.Value, results int) {
			values, results = append(values, column.DoubleValue(48), column.DoubleValue(11), column.IntValue(draws.Int64N(1000))), placeCount
			for test := range tests {
				limit := int64(7)
				if test == best[phase] && draws.IntN(rarity) > 0 {
					limit, results = 0, 0
				}
				values = append(values, column.IntValue(limit))
			}
			return values, results
		},
	}
}

// driftFlip is the workload "drift", in which it is the anchor that has to move.
func driftFlip(queries int) Flip {
	drift := drawDrift(queries)
	sorted := drift.sorted()
	f := Flip{
		Name: "drift", best: []int{0, 1, 2, 3}, sql: driftSQL,
		sources: "streams: {s: {time: ts, columns: {ts: timestamp, c0: int, c1: int, c2: int, c3: int}}}",
		row: func(phase int, draws *rand.Rand, values []column.Value) ([]column.Value, int) {
			var row Wide
			drawDrifting(phase, draws, &row)
			for _, value := range row[:driftColumns] {
				values = append(values, column.IntValue(int64(value)))
			}
			return values, sorted.count(&row)
		},
	}
	for i, floors := range drift {
		f.params = append(f.params, fmt.Sprintf("{id: u%d, f0: %d, f1: %d, f2: %d, f3: %d}", i, floors[0], floors[1], floors[2], floors[3]))
	}
	return f
}
