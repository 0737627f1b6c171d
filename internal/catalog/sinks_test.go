package catalog_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/connectors"
)

const connected = `
streams:
  s:
    columns: {host: string, load: double}
    source: {kafka: {brokers: "h:1", topics: t, tls: {}, username: u, password_file: password}, start: latest, on_gap: skip, merge_wait: 2s}
tables:
  t: {columns: {host: string}, source: {file: {path: hosts.csv}}}
queries:
  - {name: q, sql: "SELECT host, max(load) AS top FROM s [ROWS 9] GROUP BY host", to: bus, labels: {a: "{host}"}}
sinks:
  bus: {mqtt: {url: "mqtt://h", topic: "load/{host}", retain: true}, queue_size: 1MiB, when_full: block}
  ops: {webhook: {url: "http://h", headers: {X-Query: "{query}"}, timeout: 3s}}
`

func commit(t *testing.T, c *catalog.Catalog, e catalog.Edit) *catalog.Change {
	t.Helper()
	change, err := c.Plan(e)
	if err != nil {
		t.Fatal(err)
	}
	c.Commit(change)
	return change
}

func putQuery(text string) catalog.Edit {
	return catalog.Edit{Verb: catalog.Put, Kind: "query", Name: "mine", Text: []byte(text)}
}

func restored(t *testing.T, c *catalog.Catalog) *catalog.Catalog {
	t.Helper()
	saved := snap.NewWriter(nil)
	c.Save(saved)
	again, err := catalog.Restore(snap.NewReader(saved.Data()))
	if err != nil {
		t.Fatal(err)
	}
	return again
}

func TestConnectorsOutlastTheirFilesAndTheWorkingDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, _ := os.Getwd()
	write(t, dir, "rules.yaml", []byte(connected))
	password := write(t, dir, "password", []byte("hunter2"))
	edit, err := catalog.ReadReload("rules.yaml")
	logged := snap.NewWriter(nil)
	if err := errors.Join(err, os.Remove(password)); err != nil {
		t.Fatal(err)
	}
	if edit.Transfer(logged); bytes.Contains(logged.Data(), []byte("hunter2")) {
		t.Error("the edit holds the secret")
	}

	t.Chdir(t.TempDir())
	var replayed catalog.Edit
	replayed.Transfer(snap.NewReader(logged.Data()))
	first := catalog.NewStored()
	commit(t, first, replayed)

	feed := &connectors.Source{Latest: true, SkipGaps: true, MergeWait: 2 * time.Second, Kafka: &connectors.KafkaSource{
		Topics: []string{"t"},
		Kafka:  connectors.Kafka{Brokers: []string{"h:1"}, TLS: &connectors.TLS{}, Login: connectors.Login{Username: "u", PasswordFile: password}},
	}}
	sinks := []*connectors.Sink{
		{Name: "bus", QueueSize: 1 << 20, Block: true, MQTT: &connectors.MQTTSink{MQTT: connectors.MQTT{URL: "mqtt://h"}, Topic: "load/{host}", Retain: true}},
		{Name: "ops", Webhook: &connectors.WebhookSink{
			HTTP: connectors.HTTP{Timeout: 3 * time.Second}, URL: "http://h", Headers: map[string]connectors.Pattern{"X-Query": "{query}"},
		}},
	}
	for _, c := range []*catalog.Catalog{first, restored(t, first)} {
		if !reflect.DeepEqual(c.Source("s").Feed, feed) || c.Source("t").Feed.File.Path != filepath.Join(dir, "hosts.csv") {
			t.Errorf("the sources are %s and %s", c.Source("s").JSON(), c.Source("t").JSON())
		}
		if q := c.Query("q"); !reflect.DeepEqual(c.Sinks, sinks) || fmt.Sprint(q.To, q.Labels) != "[bus] map[a:{host}]" {
			t.Errorf("the sinks are %+v, and the query has %v and %v", c.Sinks, q.To, q.Labels)
		}
		if change := commit(t, c, replayed); !change.IsEmpty() {
			t.Errorf("the same rules gave %+v", change.Summary)
		}
	}
}

func TestReloadingConnectors(t *testing.T) {
	for _, test := range []struct{ old, next, want string }{
		{"to: bus", "to: [bus, ops]", "[updated q]"},
		{`a: "{host}"`, `a: "{top}"`, "[updated q]"},
		{"on_gap: skip", "on_gap: stop", "[updated s]"},
		{", source: {file: {path: hosts.csv}}", "", "[updated t]"},
		{"1MiB", "2MiB", "[updated sink bus]"},
		{"sinks:", "sinks:\n  q: {prometheus: {}}", "[created sink q]"},
		{"load/{host}", "load/{top}", "[updated sink bus]"},
		{"load/{host}", "load/{load}", `the topic of the sink "bus" has {load}, and "q" has no such column`},
		{"  ops:", "  other:", `this would break the query "mine": there is no sink named "ops"`},
		{"{query}", "{host}", `this would break the query "mine": the header X-Query of the sink "ops" has {host}`},
		{"{webhook: {url: \"http://h\", headers: {X-Query: \"{query}\"}, timeout: 3s}}", "{prometheus: {}}", `this would break the query "mine": the sink "ops" shows relations`},
	} {
		c := catalog.NewStored()
		commit(t, c, catalog.ReloadText("rules.yaml", connected))
		commit(t, c, putQuery("{sql: SELECT load FROM s, to: ops}"))
		q, stream := c.Query("q"), c.Source("s").Stream
		next := strings.Replace(connected, test.old, test.next, 1)
		change, err := c.Plan(catalog.ReloadText("rules.yaml", next))
		got := fmt.Sprint(err)
		if err == nil {
			c.Commit(change)
			got = strings.TrimSpace(fmt.Sprint(change.LogAttrs()))
			if again := commit(t, c, catalog.ReloadText("rules.yaml", next)); !again.IsEmpty() {
				t.Errorf("%q was not put in force: %+v", test.next, again.Summary)
			}
		}
		if !strings.Contains(got, test.want) || c.Query("q") != q || c.Source("s").Stream != stream {
			t.Errorf("%q gave %s, or replaced a definition", test.next, got)
		}
	}
}

func TestARequestMayNameSinksAndNothingElse(t *testing.T) {
	c := catalog.NewStored()
	commit(t, c, catalog.ReloadText("rules.yaml", connected))
	commit(t, c, catalog.Edit{Verb: catalog.Script, Text: []byte("CREATE OUTPUT STREAM mine (host string); SELECT host FROM s INTO mine;")})
	commit(t, c, putQuery(`{sql: SELECT host FROM s, to: BUS, labels: {b: 1, a: "{host}"}}`))
	// A new column makes the query's stream another, so the query is checked again from what the catalog has of it.
	wider := catalog.ReloadText("rules.yaml", strings.Replace(connected, "load: double", "load: double, n: int", 1))
	for _, edit := range []func(){func() {}, func() { c = restored(t, c) }, func() { commit(t, c, wider) }} {
		edit()
		const want = `{"name":"mine","sql":"SELECT host FROM s","to":["BUS"],"labels":{"a":"{host}","b":"1"}}`
		if entry, _ := c.Entry("mine"); string(entry.JSON) != want || !commit(t, c, putQuery(want)).IsEmpty() {
			t.Errorf("the query is %s", entry.JSON)
		}
	}

	stream := putQuery("{columns: {n: int}, source: {file: {path: rows.csv}}}")
	stream.Kind, stream.Name = "stream", "another"
	for want, edit := range map[string]catalog.Edit{
		`a request cannot give a "source"`: stream,
		`did you mean "ops"?`:              putQuery("{sql: SELECT host FROM s, to: opss}"),
		"has no such column":               putQuery("{sql: SELECT load FROM s, to: bus}"),
		"not an address":                   putQuery("{sql: SELECT host FROM s, to: 'http://h'}"),
		"must be one value":                putQuery("{sql: SELECT host FROM s, to: {file: {path: out}}}"),
		`unknown key "sinks"`:              putQuery("{sql: SELECT host FROM s, sinks: {out: {file: {path: out}}}}"),
	} {
		if _, err := c.Plan(edit); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", edit.Text, err)
		}
	}

	commit(t, c, putQuery("{sql: SELECT host FROM s}"))
	if change := commit(t, c, catalog.ReloadText("rules.yaml", "streams: {s: {columns: {host: string}}}")); len(c.Sinks) > 0 ||
		!strings.HasSuffix(fmt.Sprint(change.Deleted), "sink bus sink ops]") {
		t.Errorf("the sinks are %v after %+v", c.Sinks, change.Summary)
	}
}
