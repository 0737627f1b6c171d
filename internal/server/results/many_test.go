package results_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/server/results"
)

func TestAReaderOfManyAgreesWithTheTwin(t *testing.T) {
	for seed, kept := range []int{1, 17, 3000} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		r := newRig(t, results.Limits{Results: kept}, true)
		for range 20 {
			r.fill(random, random.IntN(200), 20)
			r.push()
			after, skipped := random.IntN(len(r.order)+1), names[random.IntN(3)]
			var want strings.Builder
			oldest := max(len(r.order)-kept, 0)
			if after < oldest {
				fmt.Fprintf(&want, `{"gap":{"from":"%d","to":"%d"}}`+"\n", after+1, oldest)
			}
			seen := map[string]int{}
			for i, name := range r.order {
				if seen[name]++; i >= max(after, oldest) && name != skipped {
					seq := fmt.Sprintf(`"seq":%d,`, seen[name])
					want.WriteString(strings.Replace(r.lines[name][seen[name]-1], seq, fmt.Sprintf(`%s"cursor":"%d",`, seq, i+1), 1))
				}
			}
			got := readAll(r.open(t, results.Selection{Match: func(name string) bool { return name != skipped }, After: new(uint64(after))}))
			if got != want.String() {
				t.Fatalf("keeping %d, after %d came\n%.400s\nwant\n%.400s", kept, after, got, want.String())
			}
		}
	}
}

func (r *rig) define(t *testing.T, text string) {
	t.Helper()
	if _, err := r.machine.Define("more.yaml", []byte(text), ""); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) pushOne(n int64) {
	r.rows.Reset()
	r.rows.AppendValues(column.IntValue(n), column.StringValue(""))
	r.push()
}

func TestQueriesThatComeAndGoAreNeverConfused(t *testing.T) {
	r := newRig(t, results.Limits{Results: 4}, false)
	even := r.open(t, results.Selection{Match: func(name string) bool { return name == "q0" }, Follow: true})
	for i := range 30 {
		name := fmt.Sprint("q", i%2)
		r.define(t, "queries: [{name: "+name+", sql: SELECT n FROM s}]")
		follower := r.open(t, results.Selection{Query: name, Follow: true})
		for range i % 3 {
			r.pushOne(0)
		}
		if err := r.machine.RemoveQuery(name); err != nil {
			t.Fatal(err)
		}
		r.Remove(name)
		got := readAll(follower)
		if strings.Count(got, "\n") != i%3 || i%3 > 0 && !strings.HasPrefix(got, `{"query":"`+name+`","seq":1,`) || !follower.Ended() {
			t.Fatalf("round %d gave %s", i, got)
		}
		if got, want := readAll(even), i%3*(1-i%2); strings.Count(got, `{"query":"q0",`) != want || strings.Count(got, "\n") != want {
			t.Fatalf("round %d gave the reader of q0 %s", i, got)
		}
	}
}

func TestTagsAreMatchedWhole(t *testing.T) {
	r := newRig(t, results.Limits{}, false)
	r.define(t, `
queries:
  - name: tagged
    sql: SELECT n FROM s WHERE n > :level
    params:
      - {id: a, level: 0, desk: x, team: red}
      - {id: b, level: 0, desk: xy, team: 'red\'}
      - {id: c, level: 0, desk: '","team":"red', team: blue}
      - {id: d, level: 0}`)
	r.pushOne(1)
	type tags = map[string][]string
	for _, c := range []struct {
		results.Instances
		want string
	}{
		{results.Instances{Tags: tags{"team": {"red"}}}, "a"},
		{results.Instances{Tags: tags{"team": {`red\`, "blue"}}}, "bc"},
		{results.Instances{Tags: tags{"desk": {"x", "xy"}, "team": {"red", "blue"}}}, "a"},
		{results.Instances{Tags: tags{"desk": {`","team":"red`}}}, "c"},
		{results.Instances{Tags: tags{"id": {"a"}}}, ""},
		{results.Instances{IDs: []string{"b", "d"}, Tags: tags{"desk": {"x", "xy"}}}, "b"},
	} {
		got := readAll(r.open(t, results.Selection{Query: "tagged", Instances: c.Instances}))
		for _, id := range []string{"a", "b", "c", "d"} {
			if strings.Contains(got, `"id":"`+id+`"`) != strings.Contains(c.want, id) {
				t.Errorf("%v should pick %q, and gave\n%s", c.Instances, c.want, got)
			}
		}
	}
}

func TestPrivateResultsAreKeptApart(t *testing.T) {
	r := newRig(t, results.Limits{Results: 3, Private: 1}, false)
	private, name, err := r.OpenPrivate("query", false)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := r.OpenPrivate("query", false); !errors.Is(err, results.ErrTooMany) {
		t.Errorf("one too many gave %v", err)
	}
	_, stop, err := r.machine.Select(t.Context(), "body", name, "SELECT n, text FROM s")
	if err != nil {
		t.Fatal(err)
	}
	for n := range int64(3) {
		r.pushOne(n)
	}
	shared := readAll(r.open(t, results.Selection{Query: "every", After: new(uint64)}))
	if got := readAll(private); strings.Count(got, "\n") != 3 || got != strings.ReplaceAll(shared, "every", "query") {
		t.Errorf("the private reader got\n%sand the other\n%s", got, shared)
	}
	stop()
	private.Close()
	if private, _, err = r.OpenPrivate("query", false); err != nil || readAll(private) != "" {
		t.Errorf("the next private reader: %v", err)
	}
}
