//go:build unix

package metrics_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestMain(m *testing.M) { connecttest.Main(m) }

var ownSeries = regexp.MustCompile(`^(#|go_|process_|eddyq_)`)

// expectGauges compares the series of a service's prometheus sinks, and has promtool check the whole scrape.
func expectGauges(t *testing.T, s *connecttest.Service, want string) {
	t.Helper()
	scrape, got := s.Get("/metrics"), "\n"
	for line := range strings.Lines(scrape) {
		if !ownSeries.MatchString(line) {
			got += line
		}
	}
	if got != want || strings.Contains(s.Log(), "level=ERROR") {
		t.Errorf("got %s\nwant %s", got, want)
	}
	promtool := exec.Command(connecttest.Need(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(scrape)
	if said, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, said)
	}
}

func TestTheExampleOfGauges(t *testing.T) {
	rules, err := os.ReadFile("../examples/connect-prometheus/rules.yaml")
	rows, err2 := os.ReadFile("../examples/connect-prometheus/requests.csv")
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	s := connecttest.Start(t, string(rules))
	s.Post("/v1/streams/requests", string(rows))
	s.Restart()
	expectGauges(t, s, `
web_traffic_bytes{host="shop",status="200"} 2000
web_traffic_bytes{host="shop",status="500"} 90
web_traffic_requests{host="shop",status="200"} 2
web_traffic_requests{host="shop",status="500"} 1
`)
	s.Post("/v1/streams/requests", "ts,host,status,bytes\n2026-03-04T06:00:00Z,blog,200,1\n")
	expectGauges(t, s, "\n")
}

const (
	timed = "streams: {s: {columns: {ts: timestamp, k: string, n: int}, time: ts}}\n"
	rows  = "ts,k,n\n1,a,1\n2,a,2\n3,\"b\"\"\n\",3\n4,c,\n9,closes the instants before,0\n"
)

func TestNoNameOrValueSpoilsAScrape(t *testing.T) {
	s := connecttest.Start(t, timed+`
queries:
  - {name: eddyq_results, sql: 'SELECT count(*) AS total FROM s [RANGE 1h]', to: [g]}
  - {name: a_z, sql: 'SELECT k AS le, n AS c FROM s [RANGE 1h]', to: [g]}
  - {name: a, sql: 'SELECT max(n) AS "zC", 1.5 AS "é!", true AS "1 x", ''y'' AS "__name__" FROM s [RANGE 1h]', to: [g]}
  - name: seen
    sql: SELECT k AS id FROM s [RANGE 1h] WHERE n = :n
    params: [{id: u1, n: 1, team: ops}]
    labels: {team: "{tags.team}"}
    to: [g]
sinks: {g: {prometheus: {}}}`)
	s.Post("/v1/streams/s", rows)
	expectGauges(t, s, `
a___{_1_x="true",_name__="y"} 1.5
a_z_c{le_2="a"} 1
a_z_c{le_2="b\"\n"} 3
a_z_c_2{_1_x="true",_name__="y"} 3
query_eddyq_results_total_value 4
seen{id="u1",id_2="a",team="ops"} 1
`)
	if got := s.Metric(`eddyq_sink_omitted_series{reason="duplicate",sink="g"}`); got != 1 {
		t.Errorf("%v duplicates, want 1", got)
	}
}

func TestSeriesBeyondTheLimitAreCounted(t *testing.T) {
	s := connecttest.Start(t, timed+`
queries:
  - {name: q, sql: 'SELECT k, count(*) AS x, count(n) AS y FROM s [RANGE 1h] GROUP BY k', to: [g]}
  - {name: r, sql: 'SELECT k FROM s [RANGE 1h] GROUP BY k', to: [g]}
sinks: {g: {prometheus: {max_series: 3}}}`)
	s.Post("/v1/streams/s", rows)
	expectGauges(t, s, `
q_x{k="a"} 2
q_x{k="b\"\n"} 1
q_y{k="a"} 2
`)
	if shown, omitted := s.Metric(`eddyq_sink_series{sink="g"}`), s.Metric(`eddyq_sink_omitted_series{reason="max_series",sink="g"}`); shown != 3 || omitted != 6 {
		t.Errorf("%v shown and %v omitted, want 3 and 6", shown, omitted)
	}
}
