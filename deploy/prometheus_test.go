//go:build linux

package deploy

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/metrics"
)

func TestPromtoolPassesTheAlerts(t *testing.T) {
	promtool := need(t, "promtool")
	run(t, promtool, "check", "config", "prometheus.yml") // and the rule files that it names
	run(t, promtool, "test", "rules", "eddyq-alerts.test.yml")
}

func TestEveryAlertIsTestedAndInTheManual(t *testing.T) {
	tests, manual := read(t, "eddyq-alerts.test.yml"), read(t, "../docs/deploy.md")
	for _, name := range matches(t, `alert: (\w+)`, read(t, "eddyq-alerts.yml")) {
		if !strings.Contains(tests, "alertname: "+name+"\n") || !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("%s lacks a test, or a line in docs/deploy.md", name)
		}
	}
}

// testMonitoring has Prometheus scrape the service while it takes rows, until each query gives a number.
func (in *installation) testMonitoring(t *testing.T) {
	config := read(t, "prometheus.yml")
	node := serveNodeMetrics(t)
	for old, ours := range map[string]string{matches(t, `targets: \["(.*)"\]`, config)[0]: in.address + `", "` + node, "15s": "200ms"} {
		config = strings.Replace(config, old, ours, 1)
	}
	dir := t.TempDir()
	write(t, dir, "eddyq-alerts.yml", read(t, "eddyq-alerts.yml"))
	prometheus := launch(t, exec.Command(need(t, "prometheus"), "--config.file", write(t, dir, "prometheus.yml", config),
		"--storage.tsdb.path", dir+"/data", "--web.listen-address=127.0.0.1:0", "--scrape.discovery-reload-interval=100ms",
	), `msg="Listening on".* address=(\S+)`)

	queries := slices.Concat(dashboardQueries(t, in.address), alertSelectors(t))
	eventually(t, func() string {
		rows := "ts,sym,price\n"
		for price := range 200 {
			rows += fmt.Sprintf("%s,S%d,%d\n", time.Now().Format(time.RFC3339Nano), price%50, price)
		}
		fetch(t, "http://"+in.address+"/v1/streams/trades", rows)
		for ; len(queries) > 0; queries = queries[1:] {
			answer := fetch(t, "http://"+prometheus+"/api/v1/query?query="+url.QueryEscape(queries[0].expr), "")
			if !queries[0].isAnswered(answer) {
				return fmt.Sprintf("%+v gives %s", queries[0], answer)
			}
		}
		return ""
	})

	// A panel's legend does not tell one partition's series from another's, so it must merge them.
	for _, q := range dashboardQueries(t, node) {
		answer := fetch(t, "http://"+prometheus+"/api/v1/query?query="+url.QueryEscape(q.expr), "")
		if strings.Contains(answer, `"partition":`) && !strings.Contains(q.legend, "{{partition}}") {
			t.Errorf("%+v gives a series for each partition: %s", q, answer)
		}
	}

	// The dashboard lists its instances by this series, which must tell what the command does.
	version := matches(t, `^eddyq (\S+) `, run(t, in.root+"/eddyq", "--version"))[0]
	if answer := fetch(t, "http://"+prometheus+"/api/v1/query?query=eddyq_build_info", ""); !strings.Contains(answer, `"version":"`+version+`"`) {
		t.Errorf("the version is %s, but Prometheus has %s", version, answer)
	}
}

// serveNodeMetrics gives the metrics of an idle node with two partitions, and returns their address.
func serveNodeMetrics(t *testing.T) string {
	own := metrics.Sources{
		Stats: func() machine.Stats {
			return machine.Stats{Snapshot: stats.Snapshot{Streams: []stats.Stream{{Name: "trades", Started: true}}}}
		},
		Storage: func() (none machine.StorageStats) { return none },
		Server:  func() (none server.Stats) { return none },
		Latency: new(metrics.Latency),
	}
	served := cluster.PartitionStatus{Owner: "a", State: cluster.Serving}
	node := httptest.NewServer(metrics.NodeHandler(metrics.NodeSources{
		Server: own.Server, Reloads: func() (none metrics.Reloads) { return none }, Now: time.Now,
		Cluster: func() cluster.Status {
			return cluster.Status{Self: "a", Connected: true, Partitions: []cluster.PartitionStatus{served, served}}
		},
		Partitions: func() []metrics.PartitionSources {
			return []metrics.PartitionSources{{Index: 0, Sources: own}, {Index: 1, Sources: own}}
		},
	}, slog.New(slog.DiscardHandler)))
	t.Cleanup(node.Close)
	return node.Listener.Addr().String()
}

// A query must give a number, with the labels that its legend shows.
type query struct{ expr, legend string }

func (q query) isAnswered(answer string) bool {
	var parsed struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	if json.Unmarshal([]byte(answer), &parsed) != nil || len(parsed.Data.Result) == 0 {
		return false
	}
	first := parsed.Data.Result[0]
	for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(q.legend, -1) {
		if first.Metric[label[1]] == "" {
			return false
		}
	}
	return first.Value[1] != "NaN" && first.Value[1] != "+Inf"
}

type panel struct {
	Title, Type string
	Targets     []struct{ Expr, LegendFormat string }
	Panels      []panel // of the dashboard, or of a row that is collapsed
}

// within returns the panels at every depth.
func (p panel) within() (all []panel) {
	for _, inner := range p.Panels {
		all = append(append(all, inner), inner.within()...)
	}
	return all
}

func dashboardQueries(t *testing.T, instance string) (queries []query) {
	var dashboard panel
	text := read(t, "grafana-dashboard.json")
	check(t, json.Unmarshal([]byte(text), &dashboard))
	variables := strings.NewReplacer("$instance", instance, "$job", "eddyq", "$__rate_interval", "1m")
	for _, panel := range dashboard.within() {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, query{variables.Replace(target.Expr), target.LegendFormat})
		}
	}
	for _, variable := range matches(t, `label_values\((.*)\)`, text) {
		metric, label, _ := strings.Cut(strings.ReplaceAll(variable, `\"`, `"`), ", ")
		queries = append(queries, query{variables.Replace(metric), "{{" + label + "}}"})
	}
	return queries
}

// alertSelectors returns the series that the alerts read. A misspelled one would be an alert that never fires.
func alertSelectors(t *testing.T) (queries []query) {
	for _, selector := range matches(t, `\b(eddyq_\w+(?:{.*?})?|up{.*?})`, read(t, "eddyq-alerts.yml")) {
		// A status has no series until it has been answered.
		queries = append(queries, query{expr: strings.Replace(selector, `code="429"`, `code="200"`, 1)})
	}
	return queries
}

// matches returns the first group of each match, of which there must be one.
func matches(t *testing.T, pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	if len(groups) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return groups
}
