package eddyq_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

func TestRegisterAnAlert(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	const latest = `SELECT text AS "a, b]", n FROM s [PARTITION BY text ROWS 1] WHERE n > 0`
	ok(t, r.Register(eddyq.Query{Name: "each", SQL: latest, Alert: &eddyq.Alert{For: 1500 * time.Millisecond}}))
	ok(t, r.Register(eddyq.Query{Name: "named", SQL: latest, Alert: &eddyq.Alert{By: []string{"a, b]", "n"}, For: time.Minute + 1}}))
	ok(t, r.Register(eddyq.Query{Name: "any", SQL: latest, Alert: &eddyq.Alert{By: []string{}}}))
	must(r.Push("s", eddyq.Row{"text": "a", "n": 1}, eddyq.Row{"text": "b", "n": 2}))
	r.expect("any + a 1")
	r.now = second(2)
	must(r.Push("s", eddyq.Row{"text": "a", "n": 0}))
	r.expect("each + a 1", "each + b 2", "each - a 1")
	r.now = second(61)
	ok(t, r.Tick())
	r.expect("named + b 2")
}

func TestRegisterAThrottle(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	ok(t, r.Register(eddyq.Query{Name: "q", SQL: "SELECT text, n FROM s", Throttle: &eddyq.Throttle{By: []string{"text"}, Every: time.Minute}}))
	must(r.Push("s", eddyq.Row{"text": "a", "n": 1}, eddyq.Row{"text": "a", "n": 2}, eddyq.Row{"text": "b", "n": 3}))
	r.now = second(61)
	must(r.Push("s", eddyq.Row{"text": "a", "n": 4}))
	r.expect("q + a 1", "q + b 3", "q + a 4")
}

func TestMistakesInAlertsAndThrottles(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	const stream, relation = "SELECT n FROM s", "SELECT count(*) AS n FROM s"
	for want, q := range map[string]eddyq.Query{
		"q: this query gives a stream":          {SQL: stream, Alert: &eddyq.Alert{}},
		"q: this query gives a relation":        {SQL: relation, Throttle: &eddyq.Throttle{Every: 1}},
		"q: a Throttle needs an Every":          {SQL: stream, Throttle: &eddyq.Throttle{}},
		`q: the query has no output column "m"`: {SQL: relation, Alert: &eddyq.Alert{By: []string{"m"}}},
		`needs a length of time, not "-1s"`:     {SQL: relation, Alert: &eddyq.Alert{For: -time.Second}},
	} {
		q.Name = "q"
		fails(t, r.Register(q), want)
	}
}

func TestInstancesRetire(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	ok(t, r.Register(eddyq.Query{Name: "q", SQL: "SELECT n FROM s WHERE n > :least", Once: true}))
	least := eddyq.Row{"least": 0}
	ok(t, r.AddInstances("q", eddyq.Instance{ID: "brief", Params: least, Expires: second(1)}, eddyq.Instance{ID: "lasting", Params: least}))
	r.now = second(2)
	must(r.Push("s", eddyq.Row{"n": 1}, eddyq.Row{"n": 2}))
	r.expect("lasting + 1")
	if r.log.Len() > 0 {
		t.Error(r.log.String())
	}
	fails(t, r.AddInstances("q", eddyq.Instance{ID: "a", Params: least, Tags: map[string]string{"Expires": "soon"}}), "set Instance.Expires")
	fails(t, r.AddInstances("q", eddyq.Instance{ID: "a", Params: least, Expires: noon.AddDate(1000, 0, 0)}), "q: row 1: column expires")
}

func TestDefineFileTakesStatements(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	path := filepath.Join(t.TempDir(), "app.sql")
	ok(t, os.WriteFile(path, []byte(`
CREATE MATERIALIZED WINDOW recent AS s [SIZE 2 TUPLES];
CREATE VIEW total AS SELECT sum(recent.n) AS n FROM s, recent;`), 0o644))
	ok(t, r.DefineFile(path))
	must(r.Push("s", eddyq.Row{"n": 1}, eddyq.Row{"n": 2}, eddyq.Row{"n": 4}))
	r.expect("total + 1", "total + 3", "total + 6")
	ok(t, r.Register(eddyq.Query{Name: "large", SQL: "SELECT n FROM total WHERE n > 5"}))
	fails(t, r.Unregister("total"), "large")
}

func TestALaterInstanceSeesOnlyBoundedWindows(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	const sql = "SELECT previous(n) AS before, (SELECT sum(n) FROM s [ROWS 9]) AS bounded, (SELECT sum(n) FROM s [ROWS UNBOUNDED]) AS whole FROM s WHERE n > :least"
	ok(t, r.Register(eddyq.Query{Name: "q", SQL: sql}))
	ok(t, r.AddInstances("q", eddyq.Instance{ID: "early", Params: eddyq.Row{"least": 9}}))
	must(r.Push("s", eddyq.Row{"n": 1}))
	ok(t, r.AddInstances("q", eddyq.Instance{ID: "late", Params: eddyq.Row{"least": 0}}))
	must(r.Push("s", eddyq.Row{"n": 2}))
	r.expect("late + 1 3 2")
}
