package gateway_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/server"
)

func TestTheStatusOfACluster(t *testing.T) {
	at := time.Date(2026, 3, 4, 6, 6, 7, 0, time.FixedZone("", 3600))
	var status cluster.Status
	front := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g := gateway.New(gateway.Options{Status: func() cluster.Status { return status }})
		if err := g.Handler(r.Method, r.URL.Path)(w, r); err != nil {
			t.Error(err)
		}
	})
	expect := func(from http.Handler, code int, want string) {
		t.Helper()
		got := httptest.NewRecorder()
		from.ServeHTTP(got, httptest.NewRequest(http.MethodGet, "/v1/cluster", nil))
		if want = strings.NewReplacer("\n", "", "\t", "").Replace(want); got.Code != code || !strings.Contains(got.Body.String(), want) {
			t.Errorf("got %d %s\nwant %d %s", got.Code, got.Body, code, want)
		}
	}
	expect(server.New(server.Options{AnyHost: true, Log: slog.New(slog.DiscardHandler)}), 404, "no cluster: start each node of one with eddyq serve --cluster.nats-url")
	expect(front, 200, `"connected":false,"nodes":[],"partitions":[],"hand_overs":[]}`)

	report := cluster.Report{Rows: 4, ControlLag: 5, UnsavedBytes: 6, LogBytes: 7, MemoryBytes: 8, WatermarkLag: 1500 * time.Millisecond}
	status = cluster.Status{
		Settings: cluster.Settings{Name: "east", Format: 1, Partitions: 2, Replicas: 3}, Self: "b", Connected: true,
		Nodes:      []cluster.NodeStatus{{ID: "a", Address: "a:1", Version: "v1", Started: at}, {ID: "b", Address: "b:1", Version: "v2", Started: at, Leaving: true}},
		Partitions: []cluster.PartitionStatus{{State: cluster.Unowned}, {Owner: "a", State: cluster.Serving, Epoch: 2, Since: at, Report: report}},
		HandOvers:  []cluster.HandOver{{Partition: 1, From: "b", To: "a", Reason: cluster.Stopped, At: at, Took: time.Second / 4}},
	}
	expect(front, 200, `{"name":"east","format":1,"replicas":3,"self":"b","connected":true,
		"nodes":[
			{"id":"a","address":"a:1","version":"v1","started":"2026-03-04T05:06:07Z","leaving":false,"partitions":[1]},
			{"id":"b","address":"b:1","version":"v2","started":"2026-03-04T05:06:07Z","leaving":true,"partitions":[]}],
		"partitions":[
			{"partition":0,"owner":null,"state":"unowned","epoch":0,"since":null,
				"rows":0,"control_lag":0,"watermark_lag_seconds":0,"unsaved_bytes":0,"log_bytes":0,"memory_bytes":0},
			{"partition":1,"owner":"a","state":"serving","epoch":2,"since":"2026-03-04T05:06:07Z",
				"rows":4,"control_lag":5,"watermark_lag_seconds":1.5,"unsaved_bytes":6,"log_bytes":7,"memory_bytes":8}],
		"hand_overs":[{"partition":1,"from":"b","to":"a","reason":"stopped","at":"2026-03-04T05:06:07Z","took_seconds":0.25}]}`)
}
