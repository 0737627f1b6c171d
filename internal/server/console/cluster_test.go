package console_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/console/browser"
)

// newFrontRig starts a node's front, with a service of its own rules as each partition. The test says what the status is.
func newFrontRig(t *testing.T, status func() cluster.Status, rules ...string) *rig {
	var partitions []http.Handler
	r := &rig{t: t}
	for p, own := range rules {
		r.partitions = append(r.partitions, &rig{t: t, service: serve(t, own)})
		address, _ := url.Parse(r.partitions[p].service.URL())
		partitions = append(partitions, httputil.NewSingleHostReverseProxy(address))
	}
	log := slog.New(slog.DiscardHandler)
	g := gateway.New(gateway.Options{Peers: clustertest.Serve(t, partitions...), Status: status, Log: log})
	front := httptest.NewServer(server.New(server.Options{Gateway: g, Log: log}))
	t.Cleanup(front.Close)
	r.Page = browser.New(t, front.URL)
	return r
}

func TestTheClusterPageFollowsAHandOver(t *testing.T) {
	now := time.Now()
	report := cluster.Report{Rows: 1, WatermarkLag: 90 * time.Second, ControlLag: 7, UnsavedBytes: 1536, MemoryBytes: 20 << 20}
	served := cluster.PartitionStatus{Owner: "a", State: cluster.Serving, Epoch: 1, Since: now, Report: report}
	before := cluster.Status{
		Settings: cluster.Settings{Name: "east", Replicas: 3}, Self: "a", Connected: true,
		Nodes:      []cluster.NodeStatus{{ID: "a", Address: markup, Started: now}},
		Partitions: []cluster.PartitionStatus{served, {State: cluster.Unowned}},
	}
	var status atomic.Pointer[cluster.Status]
	status.Store(&before)
	r := newFrontRig(t, func() cluster.Status { return *status.Load() }, oneStream, oneStream+`
queries: [{name: q, sql: "SELECT sym FROM trades WHERE sym = 'A'"}]`)
	r.HoldStill("light")
	r.Open("#/cluster")
	r.See(".notice", "1 partition is not being served")
	r.See(`table[aria-label="Nodes"]`, "No owner 1 a this node "+markup+"…0")
	r.See(`table[aria-label="Partitions"]`, "1 unowned –…0 serving a…1.5 min 7 1.5 KiB 20 MiB 1")
	r.expectNoMarkup()
	r.expectToFitAPhone()

	after := before
	after.Partitions, after.Connected = []cluster.PartitionStatus{served, served}, false
	after.HandOvers = []cluster.HandOver{{Partition: 1, From: "b", To: "a", Reason: cluster.Expired, At: now, Took: time.Second / 4}}
	status.Store(&after)
	r.See(`table[aria-label="Hand-overs"]`, "1 expired…250 ms b a")
	r.See(".notice", "cut off")
	r.Gone("td", "No owner")

	// Heartbeats come out of step with readings, and the third owner has no report at first.
	rates := r.Run(`const rates = new (await import("./console/pages/cluster-rates.js")).RowRates();
		return [[1, 100], [1, 100], [1, 120], [1, 130], [3, 0], [3, 9000], [3, 9020], [3, 9040]].map(([epoch, rows], second) => {
			const all = [{partition: 0, state: "serving", epoch, rows}];
			rates.read(all, 1000 * second);
			return rates.of(all) ?? "-";
		}).join(" ")`)
	if want := "- - 10 10 - - - 20"; rates != want {
		t.Errorf("the rates are %s, not %s", rates, want)
	}

	r.Click(`table[aria-label="Partitions"] a`, "1")
	r.See(".eddy-box.anchor", "sym")
	r.See("select", "Partition 0 Partition 1")
	r.Run(`document.querySelector("select").focus()`)
	r.Press(kb.ArrowUp)
	r.See("h3", "Nothing to route yet")
	r.Until(`location.hash === "#/eddy?partition=0" && document.activeElement.name === "partition"`)
}
