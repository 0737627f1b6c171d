package queries

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func FuzzPrepare(f *testing.F) {
	for _, steps := range readScripts(f) {
		for _, s := range steps {
			f.Add(s.sql)
		}
	}
	f.Fuzz(func(t *testing.T, sql string) { prepareSoundly(t, sql) })
}

// Mutated bytes seldom parse, so this test writes queries that do, with no regard for their types.
// Whichever of them pass must have sound plans, for every mix of Ints and Doubles.
func TestRandomQueriesHaveSoundPlans(t *testing.T) {
	leaves := strings.Fields("NULL NULL :a :a :b :b :c n n f w ok ts wait doc tags nums 2 2.5 5m 'x' '90s' '2031-01-01' true now()")
	forms := strings.Split("_ + _; _ - _; _ * _; _ / _; _ % _; - _; + _; NOT _; _ AND _; _ || _; _ = _; _ < _; _ IS NULL; _ IS FALSE; "+
		"_ IS DISTINCT FROM _; _ BETWEEN _ AND _; _ IN (_, _); _ LIKE _; _ LIKE _ ESCAPE _; _ = ANY(_); _ > ALL(_); _[_]; ARRAY[_, _]; "+
		"CASE WHEN _ THEN _ END; CASE _ WHEN _ THEN _ ELSE _ END; coalesce(_, _); nullif(_, _); least(_, _); abs(_); round(_, _); "+
		"floor(_); sqrt(_); substr(w, _); concat(_, _); regexp_like(w, _); json_value(_, _); date_trunc(_, _); cardinality(_); "+
		"extract(hour FROM _); extract(day FROM _ AT TIME ZONE _); _::int; _::double; _::bool; _::string(2); _::interval; _::int[]; "+
		"previous(_ BY _); sum(_); min(_); first(_); count(DISTINCT _); percentile(_, _); avg(_) FILTER (WHERE _); (SELECT _ FROM caps); "+
		"_ IN (SELECT _ UNION SELECT _)", "; ")
	frames := []string{
		"SELECT _ AS x FROM s", "SELECT _ AS x FROM s WHERE _", "SELECT RSTREAM(_ AS x, _ AS y) FROM s [ROWS :a]",
		"SELECT _ AS x FROM s [RANGE :b HOURS]", "SELECT _ AS x FROM firms JOIN s ON true LEFT JOIN clicks [RANGE :c] ON _",
		"SELECT _ AS x, count(*) FROM s [NOW] GROUP BY x", "SELECT _ AS x FROM s LEFT JOIN clicks [NOW] ON _ LIMIT :a",
	}
	r := rand.New(rand.NewPCG(1, 2))
	var fill func(form string, depth int) string
	fill = func(form string, depth int) string {
		var text strings.Builder
		for i, c := range form {
			switch {
			case c != '_' || i > 0 && form[i-1] >= 'a':
				text.WriteRune(c)
			case r.IntN(4) >= depth:
				text.WriteString(leaves[r.IntN(len(leaves))])
			default:
				text.WriteString("(" + fill(forms[r.IntN(len(forms))], depth-1) + ")")
			}
		}
		return text.String()
	}
	const count = 30_000
	passed := 0
	for range count {
		if prepared, _ := prepareSoundly(t, fill(frames[r.IntN(len(frames))], 3)); prepared != nil {
			passed++
		}
	}
	if passed < count/10 {
		t.Errorf("only %d of %d queries passed", passed, count)
	}
}
