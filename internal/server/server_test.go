package server_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

func TestMistakesNameTheWayOut(t *testing.T) {
	r := newRig(t, results.Limits{})
	for _, c := range [][2]string{
		{"GET /console/nothing.js", `404 …the console is at /"}`},
		{"GET /console/index.html", `404 …the console is at /"}`},
		{"GET /v1", "200 …POST    /v1/streams/{name}…/metrics…"},
		{"POST /v1/streams/trads", `404 {"error":"there is no stream named \"trads\": did you mean \"trades\"?"}`},
		{"POST /v1/streams/zzz", `404 …the rules declare trades, loose, wide"}`},
		{"POST /v1/streams/listings", `404 …is a table, not a stream…POST /v1/tables/listings"}`},
		{"POST /v1/tables/trades", `404 …POST /v1/streams/trades"}`},
		{"POST /v1/tables/alert", `404 …GET /v1/queries/alert/results"}`},
		{"GET /v1/queries/LATEST/results", `404 …is a window, not a query…SELECT * FROM latest gives its rows"}`},
		{"GET /v1/queries/alret/results", `404 …did you mean \"alert\"?"}`},
		{"GET /v1/queries/alert/result", `404 …did you mean \"/v1/queries/alert/results\"?"}`},
		{"POST /v1/stream/trades", `404 …did you mean \"/v1/streams/trades\"?"}`},
		{"GET /favicon.ico", `404 …GET /v1 lists the routes"}`},
		{"GET /v1/streams/trades/advance", `405 {"error":"/v1/streams/{name}/advance takes POST, not GET"}`},
		{"POST /", `405 …takes GET or HEAD, not POST"}`},
	} {
		r.expect(c[0], "", c[1])
	}
	response, err := r.start("DELETE /metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if h := response.Header; h.Get("Allow") != "GET, HEAD" || h.Get("Content-Type") != "application/json" {
		t.Errorf("the headers of a 405 are %v", h)
	}
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	strict := newRig(t, results.Limits{}, func(o *server.Options) { o.Host = "laptop" })
	open := newRig(t, results.Limits{}, func(o *server.Options) { o.AnyHost = true })
	for _, c := range []struct {
		headers      []string
		strict, open string
	}{
		{nil, "200", "200"},
		{[]string{"Host: LocalHost:9000"}, "200", "200"},
		{[]string{"Host: [::1]:8339"}, "200", "200"},
		{[]string{"Host: laptop"}, "200", "200"},
		{[]string{"Host: localhost:8339", "Origin: http://localhost:8339"}, "200", "200"},
		{[]string{"Host: site.example"}, "403", "200"},
		{[]string{"Host: localhost.site.example"}, "403", "200"},
		{[]string{"Host: 192.0.2.1"}, "403", "200"},
		{[]string{"Host: site.example", "Origin: http://site.example"}, "403", "200"},
		{[]string{"Origin: https://site.example"}, "403", "403"},
		{[]string{"Origin: null"}, "403", "403"},
		{[]string{"Host: localhost:8339", "Origin: http://localhost:3000"}, "403", "403"},
	} {
		for _, call := range []string{"POST /v1/streams/loose", "GET /"} {
			strict.expect(call, "", c.strict+" …", c.headers...)
			open.expect(call, "", c.open+" …", c.headers...)
		}
	}
}
