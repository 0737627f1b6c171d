package nats_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/queries/connectors"
)

// relay returns rules that copy n from the stream in to the stream out.
func relay(server, more string) string {
	return fmt.Sprintf(`
streams:
  s:
    columns: {n: int}
    source: {nats: {%[1]s, stream: in}, %[2]s}
queries: [{name: q, sql: SELECT n FROM s, to: [out]}]
sinks: {out: {nats: {%[1]s, subject: out.x}}}`, server, more)
}

func (s *stream) count() int {
	var info *jetstream.StreamInfo
	natstest.Retry(s.t, func(ctx context.Context) (err error) {
		info, err = s.Info(ctx)
		return err
	})
	return int(info.State.Msgs)
}

func (s *stream) await(count int) {
	s.t.Helper()
	connecttest.Eventually(s.t, fmt.Sprint(count, " messages in ", s.name), func() bool { return s.count() >= count })
}

// numbers publishes rows for relay.
func (s *stream) numbers(from, to int) {
	s.t.Helper()
	var acks []jetstream.PubAckFuture
	for n := from; n < to; n++ {
		acks = append(acks, must(s.js.PublishAsync(s.name+".x", fmt.Appendf(nil, `{"n":%d}`, n))))
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			s.t.Fatal(err)
		}
	}
}

func (s *stream) rows() (rows []string) {
	for _, m := range s.stored() {
		var result struct{ Row json.RawMessage }
		check(s.t, json.Unmarshal(m.Data, &result))
		rows = append(rows, string(result.Row))
	}
	return rows
}

func TestKillsInMidFlow(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"eddyq", "server"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			const rounds, each = 3, 600
			server := natstest.Start(t)
			in, out := newStream(t, server, "in", config{}), newStream(t, server, "out", config{})
			service := connecttest.Start(t, relay("url: "+server.URL, ""))
			for round := range rounds {
				// Once results flow, more rows are published, and the kill follows at once.
				flowing := must(out.js.Conn().SubscribeSync("out.x"))
				check(t, out.js.Conn().Flush())
				in.numbers(round*each, round*each+each/2)
				must(flowing.NextMsgWithContext(t.Context()))
				check(t, flowing.Unsubscribe())
				in.numbers(round*each+each/2, (round+1)*each)
				if victim == "eddyq" {
					service.Restart()
				} else {
					server.Restart()
					in.count() // which waits for the client to reconnect
					out.count()
				}
			}
			in.numbers(rounds*each, rounds*each+1)
			out.await(rounds*each + 1)
			var want []string
			for n := range rounds*each + 1 {
				want = append(want, fmt.Sprintf(`{"n":%d}`, n))
			}
			wantList(t, out.rows(), want...)
		})
	}
}

func TestServiceThroughTrouble(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	c := connecttest.NewCertificates(t)
	server := natstest.Start(t, "authorization {user: u, password: "+password+"}",
		fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true}", c.ServerCert, c.ServerKey, c.CA))
	js := server.JetStream(client.UserInfo("u", password), client.Secure(c.Client))
	in, out := &stream{t: t, js: js, name: "in"}, &stream{t: t, js: js, name: "out"}
	in.create(config{})
	out.create(config{MaxMsgSize: 300})
	in.publish(`{"n":1} {"n": {"n":2}`)
	_, err := nats.Connect(t.Context(), &connectors.NATS{URLs: []string{server.URL}, TLS: &connectors.TLS{}})
	wantError(t, err, "certificate")

	// The server is down at the start, and then the password is wrong.
	server.Kill()
	secret := secretFile(t, "open-barley")
	login := fmt.Sprintf("url: %s, username: u, password_file: %q, tls: {ca_file: %q, cert_file: %q, key_file: %q}",
		server.URL, secret, c.CA, c.ClientCert, c.ClientKey)
	service := connecttest.Start(t, relay(login, ""))
	service.AwaitLog("connection refused")
	server.Restart()
	connecttest.Eventually(t, "the wrong password", func() bool { return strings.Contains(service.Source("s").LastError, "Authorization Violation") })
	shown := service.Get("/v1/sources")
	check(t, os.WriteFile(secret, []byte(password), 0o600))
	out.await(2)
	if rejected := service.Rejected("s"); len(rejected) != 1 || rejected[0].Row != `{"n":` {
		t.Errorf("the rejected rows are %+v", rejected)
	}

	// A message goes while the service is away. The gap counts once, however often the source looks again.
	service.Stop()
	in.numbers(3, 6)
	check(t, in.DeleteMsg(t.Context(), 5))
	service.Restart()
	connecttest.Eventually(t, "the gap", func() bool { return service.Source("s").Failures >= 3 })
	if s := service.Source("s"); s.State != "stopped" || s.Gaps != 1 || !strings.Contains(s.LastError, "sequences 5 to 5") {
		t.Errorf("the source is %+v", s)
	}
	out.await(3)
	service.Reload(relay(login, "on_gap: skip"))
	out.await(4)

	// A result is too large, and the next is not.
	out.create(config{MaxMsgSize: 10})
	in.numbers(6, 7)
	connecttest.Eventually(t, "the refusal", func() bool { return service.Sink("out").Refused == 1 })
	out.create(config{})
	in.numbers(7, 8)
	out.await(5)
	wantList(t, out.rows(), `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":5}`, `{"n":7}`)

	if shown += service.Log() + service.Get("/v1/sources") + service.Get("/v1/sinks"); strings.Contains(shown, "open-") {
		t.Errorf("a password is in\n%s", shown)
	}
}

func TestExample(t *testing.T) {
	t.Parallel()
	read := func(name string) string { return string(must(os.ReadFile("../../../examples/connect-nats/" + name))) }
	server := natstest.Start(t)
	js := server.JetStream()
	must(js.CreateStream(t.Context(), config{Name: "ORDERS", Subjects: []string{"orders.>"}}))
	alerts := &stream{t: t, Stream: must(js.CreateStream(t.Context(), config{Name: "ALERTS", Subjects: []string{"alerts.>"}}))}
	connecttest.Start(t, strings.ReplaceAll(read("rules.yaml"), "nats://localhost:4222", server.URL))
	for _, subject := range []string{"orders.cancelled.web", "orders.placed.web"} {
		must(js.Publish(t.Context(), subject, []byte(read("orders.ndjson"))))
	}
	alerts.await(2)
	wantList(t, alerts.rows(), `{"shop":"leeds","total":1800}`, `{"shop":"st.ives","total":2400}`)
	wantList(t, []string{alerts.stored()[1].Subject}, "alerts.large.st%2Eives")
}
