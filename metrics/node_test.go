package metrics_test

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/metrics"
	"github.com/eddyq/eddyq/queries/connectors"
)

// A nodeRig serves the partitions 1 and 3, which have the same figures as the single machine's rig.
type nodeRig struct {
	*rig
	served []metrics.PartitionSources
}

type failOnWrite struct{ *testing.T }

func (t failOnWrite) Write(line []byte) (int, error) {
	t.Errorf("logged: %s", line)
	return len(line), nil
}

func newNodeRig(t *testing.T) *nodeRig {
	r := &nodeRig{rig: newRig()}
	own := r.sources
	own.Now, own.Reloads = nil, nil
	r.served = []metrics.PartitionSources{{Index: 1, Sources: own}, {Index: 3, Sources: own}}
	status := cluster.Status{
		Settings: cluster.Settings{Name: "east"}, Self: "a", Connected: true, Nodes: make([]cluster.NodeStatus, 7),
		Partitions: []cluster.PartitionStatus{
			{Owner: "b", State: cluster.Serving, Report: cluster.Report{ControlLag: 50}},
			{Owner: "a", State: cluster.Serving, Report: cluster.Report{ControlLag: 51}},
			{Owner: "a", State: cluster.Loading},
			{Owner: "a", State: cluster.Serving},
			{State: cluster.Unowned},
			{State: cluster.Unowned},
		},
		Counts: cluster.Counts{HandOvers: map[string]uint64{cluster.Expired: 52}, HandOverTime: 53 * time.Second, Lost: 54},
	}
	r.handler = metrics.NodeHandler(metrics.NodeSources{
		Server: func() server.Stats { // a front has no queue
			return server.Stats{Answers: r.sources.Server().Answers, Followers: r.sources.Server().Followers}
		},
		Reloads: r.sources.Reloads, Now: r.sources.Now, Version: r.sources.Version,
		Cluster:    func() cluster.Status { return status },
		Partitions: func() []metrics.PartitionSources { return r.served },
	}, slog.New(slog.NewTextHandler(failOnWrite{t}, nil)))
	return r
}

// series returns the lines of a scrape that match, in order and with no label partition.
func series(scrape, pattern string) (lines []string) {
	wanted, label := regexp.MustCompile(pattern), regexp.MustCompile(`{partition="\d+"}|,partition="\d+"|partition="\d+",`)
	for line := range strings.Lines(scrape) {
		if strings.HasPrefix(line, "eddyq_") && !strings.HasPrefix(line, "eddyq_cluster_") && wanted.MatchString(line) {
			lines = append(lines, label.ReplaceAllString(line, ""))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestEachPartitionHasTheSeriesOfAMachine(t *testing.T) {
	const ofTheNode = `^eddyq_(http_|followers|config_|tokens_|build_info)`
	r, single := newNodeRig(t), newRig().scrape()
	shared := series(single, ofTheNode)
	own := slices.DeleteFunc(series(single, ""), regexp.MustCompile(ofTheNode).MatchString)
	expect := func(pattern string, want []string) {
		t.Helper()
		if got := series(r.scrape(), pattern); !slices.Equal(got, want) {
			t.Errorf("for %q got\n%s\nwant\n%s", pattern, got, want)
		}
	}
	expect(`partition="1"`, own)
	expect(`partition="3"`, own)
	expect(ofTheNode, shared)

	r.served = r.served[1:]
	expect(`partition="1"`, nil)
	expect(`partition="3"`, own)
	r.served = nil
	expect("", shared)
}

func TestTheSeriesOfACluster(t *testing.T) {
	got := strings.Join(regexp.MustCompile(`\neddyq_cluster_.*`).FindAllString(newNodeRig(t).scrape(), -1), "")
	if want := `
eddyq_cluster_connected 1
eddyq_cluster_control_lag_commands{partition="1"} 51
eddyq_cluster_control_lag_commands{partition="2"} 0
eddyq_cluster_control_lag_commands{partition="3"} 0
eddyq_cluster_hand_over_seconds_total 53
eddyq_cluster_hand_overs_total{reason="balanced"} 0
eddyq_cluster_hand_overs_total{reason="expired"} 52
eddyq_cluster_hand_overs_total{reason="failed"} 0
eddyq_cluster_hand_overs_total{reason="started"} 0
eddyq_cluster_hand_overs_total{reason="stopped"} 0
eddyq_cluster_info{name="east",node="a"} 1
eddyq_cluster_lost_partitions_total 54
eddyq_cluster_nodes 7
eddyq_cluster_owned_partitions{state="loading"} 1
eddyq_cluster_owned_partitions{state="serving"} 2
eddyq_cluster_partitions{state="loading"} 1
eddyq_cluster_partitions{state="serving"} 3
eddyq_cluster_partitions{state="unowned"} 2`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// oneRow is a prometheus sink with one query, which has a column named partition.
type oneRow struct{}

func (oneRow) Sinks() []machine.Sink {
	return []machine.Sink{{Sink: &connectors.Sink{Name: "g", Prometheus: new(connectors.PrometheusSink)}}}
}

func (oneRow) Census(string, int) machine.Census {
	batch := column.NewBatch(column.String, column.Int)
	batch.Columns[0].AppendText([]byte("/var"))
	batch.Columns[1].AppendWord(9)
	columns := []column.Field{{Name: "Partition", Type: column.String}, {Name: "free", Type: column.Int}}
	return machine.Census{Relations: []machine.Relation{
		{Rule: machine.Rule{Name: "disk"}, Contents: machine.Contents{Columns: columns, Rows: []machine.Row{{Batch: batch}}}},
	}}
}

func TestAColumnNamedPartitionGivesWayOnlyInACluster(t *testing.T) {
	single, node := newRig(), newNodeRig(t)
	single.sources.Gauges, node.served[0].Gauges, node.served[1].Gauges = oneRow{}, oneRow{}, oneRow{}
	single.handler = metrics.Handler(single.sources, slog.New(slog.DiscardHandler))
	got := strings.Join(regexp.MustCompile(`\n(disk_|eddyq_sink_series).*`).FindAllString(single.scrape()+node.scrape(), -1), "")
	if want := `
disk_free{partition="/var"} 9
eddyq_sink_series{sink="g"} 1
disk_free{partition="1",partition_2="/var"} 9
disk_free{partition="3",partition_2="/var"} 9
eddyq_sink_series{partition="1",sink="g"} 1
eddyq_sink_series{partition="3",sink="g"} 1`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
