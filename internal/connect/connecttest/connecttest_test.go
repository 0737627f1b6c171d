package connecttest

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

func TestMain(m *testing.M) { Main(m) }

func TestAServiceKeepsItsFolderOverRestarts(t *testing.T) {
	const stream = "streams: {s: {columns: {n: int}, on_error: skip}}\n"
	s := Start(t, stream)
	s.Reload(stream + "queries: [{name: q, sql: SELECT n FROM s}]")
	s.Post("/v1/streams/s", "n\n1\nx\n")
	s.Restart()
	s.Post("/v1/streams/s", "n\n2\n")
	s.Stop()
	s.Restart()
	if got := s.Results("q"); !slices.Equal(got, []string{`{"n":1}`, `{"n":2}`}) {
		t.Errorf("the results are %v", got)
	}
	if got := s.Rejected("s"); len(got) != 1 || got[0].Row != "x" || got[0].Kind != "bad" || got[0].Reason == "" {
		t.Errorf("the rejected rows are %+v", got)
	}
	if got := s.Metric(`eddyq_rows_total{outcome="accepted",stream="s"}`); got != 2 {
		t.Errorf("the metric is %v", got)
	}
	if log := s.Log(); strings.Count(log, "msg=Listening") != 3 || strings.Count(log, "msg=Stopped") != 1 {
		t.Errorf("want three starts and one clean stop in\n%s", log)
	}
}

func TestTheCertificatesProveBothSides(t *testing.T) {
	c := NewCertificates(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.TLS = c.Server
	server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	server.StartTLS()
	defer server.Close()
	config, err := connect.TLSConfig(&connectors.TLS{CAFile: c.CA, CertFile: c.ClientCert, KeyFile: c.ClientKey})
	check(t, err)
	answer, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get(server.URL)
	check(t, err)
	defer answer.Body.Close()
	if name, _ := io.ReadAll(answer.Body); string(name) != "client" {
		t.Errorf("the server saw %q", name)
	}
}
