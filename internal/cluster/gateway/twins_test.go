package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	twinPartitions = 3
	twinResults    = 20 // instant_results
)

// Twins are a single machine and a cluster, which get the same input. Their clock moves only when told.
type twins struct {
	t             *testing.T
	single, front http.Handler
	parts         []http.Handler
	peers         clustertest.Peers
	machines      []*machine.Machine // of the partitions
	clock         atomic.Int64
}

// newTwins defines trades, which is keyed; news, which is broadcast; notes, which is neither; and the table listings.
func newTwins(t *testing.T) *twins {
	w := &twins{t: t}
	w.clock.Store(time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC).UnixNano())
	w.single = w.newServer(partition.Share{})
	for p := range twinPartitions {
		w.parts = append(w.parts, w.newServer(partition.Share{Index: p, Count: twinPartitions}))
	}
	w.front, w.peers = frontOf(t, w.parts...)
	const columns = "columns: {sym: string, ts: timestamp, price: double}, time: ts, on_error: skip"
	w.everywhere("PUT /v1/streams/trades", "{partition_by: [sym], "+columns+"}")
	w.everywhere("PUT /v1/streams/news", "{broadcast: true, "+columns+"}")
	w.everywhere("PUT /v1/streams/notes", "{"+columns+"}")
	w.everywhere("PUT /v1/tables/listings", "{columns: {sym: string, sector: string}, key: [sym]}")
	return w
}

func (w *twins) newServer(share partition.Share) http.Handler {
	disk, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = disk.Close() })
	now, kept := func() time.Time { return time.Unix(0, w.clock.Load()) }, results.NewStore(results.Limits{})
	m, err := machine.Open(disk, machine.Options{Share: share, Now: now, Deliver: kept.Append, Release: kept.Release, Removed: kept.Remove})
	if err != nil {
		w.t.Fatal(err)
	}
	if _, err := m.Edit(catalog.ReloadText("rules.yaml", fmt.Sprintf("limits: {instant_results: %d}", twinResults))); err != nil {
		w.t.Fatal(err)
	}
	if share.InCluster() {
		w.machines = append(w.machines, m)
	}
	return server.New(server.Options{Machine: m, Results: kept, Log: slog.New(slog.DiscardHandler), Now: now, AnyHost: true})
}

// frontOf returns the front of a node that has none of the partitions.
func frontOf(t *testing.T, partitions ...http.Handler) (*server.Server, clustertest.Peers) {
	log, peers := slog.New(slog.DiscardHandler), clustertest.Serve(t, partitions...)
	g := gateway.New(gateway.Options{Peers: peers, Log: log, Local: func() server.Handler { return nil }})
	return server.New(server.Options{Gateway: g, Log: log, Now: time.Now, AnyHost: true}), peers
}

// askOf sends "METHOD PATH", with headers such as "Accept: x", and returns "STATUS BODY".
func askOf(h http.Handler, call, body string, headers ...string) string {
	method, path, _ := strings.Cut(call, " ")
	request, answer := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	h.ServeHTTP(answer, request)
	text, _ := io.ReadAll(answer.Body)
	return strings.TrimSpace(answer.Result().Status[:4] + string(text))
}

func (w *twins) on(h http.Handler, call, body string) string {
	w.t.Helper()
	got, isOK := strings.CutPrefix(askOf(h, call, body), "200 ")
	if !isOK {
		w.t.Fatalf("%s: %s", call, got)
	}
	return got
}

func (w *twins) everywhere(call, body string) {
	w.t.Helper()
	for _, h := range append([]http.Handler{w.single}, w.parts...) {
		w.on(h, call, body)
	}
}

func ownerOf(sym string) int {
	key := column.NewBatch(column.String)
	key.AppendValues(column.StringValue(sym))
	return int(partition.Assign(key, []int{0}, twinPartitions, nil)[0])
}

// symOn returns a key that belongs to a partition.
func symOn(p int) (sym string) {
	for sym = "A"; ownerOf(sym) != p; {
		sym += "A"
	}
	return sym
}

// rowOf returns the row for "SYM MINUTE:SECOND PRICE".
func rowOf(text string) string {
	f := strings.Fields(text)
	return `{"sym":"` + f[0] + `","ts":"2026-03-04T10:` + f[1] + `Z","price":` + f[2] + "}\n"
}

// push gives a row to the single machine, and to the partitions that it belongs to. A bad row is counted on just one.
func (w *twins) push(stream, text string) {
	w.t.Helper()
	w.clock.Add(int64(time.Second / 4))
	to := map[string][]http.Handler{"trades": {w.parts[ownerOf(strings.Fields(text)[0])]}, "news": w.parts, "notes": w.parts[:1]}[stream]
	if strings.HasSuffix(text, "true") {
		to = to[:1]
	}
	for _, h := range append([]http.Handler{w.single}, to...) {
		w.on(h, "POST /v1/streams/"+stream, rowOf(text))
	}
}

func (w *twins) advance(stream, to string) {
	w.t.Helper()
	w.everywhere("POST /v1/streams/"+stream+"/advance", `{"to":"2026-03-04T10:`+to+`Z"}`)
}

var asIfAlone = strings.NewReplacer(`,"partitions":"all"`, "", `,"partitions":"home"`, "").Replace

// agree checks that the twins give the same text, but for what only a cluster says.
func (w *twins) agree(paths ...string) {
	w.t.Helper()
	for _, path := range paths {
		if got, want := asIfAlone(askOf(w.front, "GET "+path, "")), askOf(w.single, "GET "+path, ""); got != want {
			w.t.Errorf("GET %s\ncluster: %s\n single: %s", path, got, want)
		}
	}
}

// says checks that an answer has some pieces of text, in order.
func says(t *testing.T, got string, pieces ...string) {
	t.Helper()
	rest := got
	for _, piece := range pieces {
		var found bool
		if _, rest, found = strings.Cut(rest, piece); !found {
			t.Errorf("%s\nlacks %s", got, piece)
			return
		}
	}
}

func (w *twins) get(path string, pieces ...string) {
	w.t.Helper()
	says(w.t, askOf(w.front, "GET "+path, ""), pieces...)
}

// pages returns the entries of every page of a list. Only its last page may be short.
func (w *twins) pages(h http.Handler, path string, size int) (entries []string) {
	w.t.Helper()
	for after := ""; ; {
		var page struct {
			Params, Instances, Queries []json.RawMessage
			Next                       string
		}
		if err := json.Unmarshal([]byte(w.on(h, "GET "+path+"&limit="+strconv.Itoa(size)+"&after="+url.QueryEscape(after), "")), &page); err != nil {
			w.t.Fatal(err)
		}
		list := slices.Concat(page.Params, page.Instances, page.Queries)
		if len(list) > size || page.Next != "" && len(list) < size {
			w.t.Fatalf("%s after %q: a page of %d has %d", path, after, size, len(list))
		}
		for _, entry := range list {
			entries = append(entries, string(entry))
		}
		if after = page.Next; after == "" {
			return entries
		}
	}
}
