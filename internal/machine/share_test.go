package machine

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/partition"
)

// Of two partitions, the key 1 lies on the home one, and 5 on the other.
const sharedRules = `
streams:
  keyed: {columns: {n: int}, partition_by: n}
  small: {columns: {n: int}, broadcast: true}
sinks: {out: {webhook: {url: "http://127.0.0.1/"}}}
`

func newPartition(t *testing.T, index int, rules string) *logged {
	if got := partition.Assign(numbers(1, 5), []int{0}, 2, nil); !slices.Equal(got, []int32{0, 1}) {
		t.Fatalf("the keys lie on %v", got)
	}
	return newLogged(t, rules, Options{Share: partition.Share{Index: index, Count: 2}})
}

// expectValues compares the results since it was last called, each as "QUERY VALUE", in any order.
func (l *logged) expectValues(want ...string) {
	l.t.Helper()
	l.pass(time.Second)
	var got []string
	for _, r := range l.results {
		words := strings.Fields(r)
		got = append(got, words[0]+" "+words[2])
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		l.t.Errorf("got %q, want %q", got, want)
	}
	l.results = nil
	l.must(l.Checkpoint())
	l.crash()
}

func TestOnlyTheHomePartitionAnswersAQueryWithNoKeyedStream(t *testing.T) {
	rules := sharedRules + `
queries:
  - {name: most, sql: "SELECT max(n) AS m FROM small HAVING max(n) > 0", to: out}
  - {name: reader, sql: "SELECT n + m FROM keyed, most"}
views: [{name: seen, sql: SELECT n FROM small}]`
	for index, want := range [][]string{{"most 10", "reader 11", "seen 10"}, {"reader 15"}} {
		l := newPartition(t, index, rules)
		l.expectValues()
		l.send("small", 10)
		l.send("keyed", []int{1, 5}[index])
		l.expectValues(want...)

		view, _ := l.Describe("seen")
		reader, _ := l.Describe("reader")
		if view.Partitions != "home" || reader.Partitions != "all" {
			t.Errorf("the view is on %q, and the reader on %q", view.Partitions, reader.Partitions)
		}
		held, queued := len(l.Census("out", 9).Relations[0].Contents.Rows), l.Sinks()[0].Queue.Stats().Given()
		if isHome := index == partition.Home; held > 0 != isHome || queued > 0 != isHome || view.View.HasResults != isHome {
			t.Errorf("partition %d has %d rows in its census, %d queued, and stored results: %t", index, held, queued, view.View.HasResults)
		}

		// What a completed view holds is there for its readers on every partition.
		l.put("view", "final", `{sql: "SELECT max(n) AS m FROM small", live: false}`)
		l.put("query", "later", `{sql: "SELECT n * m FROM keyed, final"}`)
		l.pass(time.Second)
		l.results = nil
		l.send("keyed", []int{1, 5}[index])
		l.expectValues([][]string{{"later 10", "reader 11"}, {"later 50", "reader 15"}}[index]...)
	}
}

func TestAReplacedQueryRetractsOnlyWhatItsPartitionGave(t *testing.T) {
	l := newPartition(t, 1, sharedRules)
	l.put("query", "q", `{sql: "SELECT n FROM small [RANGE 1h]"}`)
	l.send("small", 10)
	l.send("keyed", 5)
	l.expectValues()
	l.put("query", "q", `{sql: "SELECT n FROM keyed [RANGE 1h]"}`)
	l.expectValues("q 5")
	l.put("query", "q", `{sql: "SELECT n FROM small [RANGE 1h]"}`)
	l.expectValues("q 5") // its removal
}

func TestOnlyItsKeysPartitionAnswersAnAggregateOfOneKey(t *testing.T) {
	rules := sharedRules + `
queries:
  - {name: one, sql: "SELECT count(*) FROM keyed [RANGE 1h] WHERE n = 5"}
  - name: each
    sql: SELECT :n, count(*) FROM keyed [RANGE 1h] WHERE n = :n
    params: [{id: int, n: 1}, {id: double, n: 5.0}]`
	for index, want := range [][]string{{"each 1"}, {"each 5", "one 0"}} {
		l := newPartition(t, index, rules)
		l.expectValues(want...)
		held, err := l.QueryContents("each", Pick{}, 9, func(string) {})
		if l.must(err); len(held.Rows) != 1 {
			t.Errorf("after a restart, partition %d holds %d rows", index, len(held.Rows))
		}
	}
}

func TestAChangeOfKeyDropsHistoryOnlyInACluster(t *testing.T) {
	put := catalog.Edit{Verb: catalog.Put, Kind: "stream", Name: "s", Text: []byte("{columns: {n: int}, broadcast: true}")}
	for count, want := range [][]string{{"1"}, {"1"}, nil} {
		l := newLogged(t, sharedRules, Options{Share: partition.Share{Count: count}})
		l.put("stream", "s", "{columns: {n: int}, partition_by: n}")
		l.put("view", "v", `{sql: "SELECT n FROM s"}`)
		l.send("s", 1)
		summary, err := l.Edit(put)
		if count > 1 {
			if !errors.Is(err, catalog.ErrConflict) || !strings.Contains(err.Error(), `the view "v" would lose its stored results`) {
				t.Fatalf("with no force: %v", err)
			}
			forced := put
			forced.Force = true
			summary, err = l.Edit(forced)
		}
		l.must(err)
		l.must(l.CatchUp(t.Context(), "v"))
		view, _ := l.Describe("v")
		if stays := want != nil; !slices.Equal(l.past("s"), want) || len(summary.Replaced) == 0 != stays || view.View.HasResults != stays {
			t.Errorf("%d partitions: the history is %q, the view %+v, and the change %+v", count, l.past("s"), view.View, summary)
		}
	}
}
