//go:build unix

package alertmanager_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/porttest"
)

func TestMain(m *testing.M) { connecttest.Main(m) }

// A server is a real Alertmanager, and the receiver of its notifications.
type server struct {
	*connecttest.Process
	t                    *testing.T
	address, config, dir string
	flags                []string
	client               *http.Client
	url                  string

	mu       sync.Mutex
	notified []notice
}

type notice struct {
	alert
	Status string
}

// newServer does not start it.
func newServer(t *testing.T) *server {
	connecttest.Need(t, "prometheus-alertmanager")
	am := &server{t: t, address: fmt.Sprint("127.0.0.1:", porttest.Free(t)), dir: t.TempDir(), client: http.DefaultClient}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Alerts []notice }
		if json.NewDecoder(r.Body).Decode(&body) == nil {
			am.mu.Lock()
			defer am.mu.Unlock()
			am.notified = append(am.notified, body.Alerts...)
		}
	}))
	t.Cleanup(receiver.Close)
	am.url, am.config = "http://"+am.address, connecttest.WriteFile(t, am.dir, "config.yml", `
route: {receiver: test, group_by: ["..."], group_wait: 10ms, group_interval: 100ms, repeat_interval: 1h}
receivers: [{name: test, webhook_configs: [{url: "`+receiver.URL+`"}]}]`)
	return am
}

func (am *server) start() *server {
	am.Process = connecttest.Launch(am.t, "prometheus-alertmanager", append(am.flags,
		"--config.file="+am.config, "--storage.path="+am.dir, "--web.listen-address="+am.address, "--cluster.listen-address=")...)
	am.AwaitListening(am.address)
	return am
}

// await returns the active alert for a device, once there is one that passes a test.
func (am *server) await(device string, passes func(alert) bool) (found alert) {
	am.t.Helper()
	connecttest.Eventually(am.t, "an alert for "+device, func() bool {
		answer, err := am.client.Get(am.url + "/api/v2/alerts?filter=device=" + device)
		if err != nil {
			am.t.Fatal(err)
		}
		defer answer.Body.Close()
		var active []alert
		if err := json.NewDecoder(answer.Body).Decode(&active); err != nil || len(active) != 1 {
			return false
		}
		found = active[0]
		return passes == nil || passes(found)
	})
	return found
}

func (am *server) awaitResend(of alert) alert {
	am.t.Helper()
	return am.await(of.Labels["device"], func(a alert) bool { return a.EndsAt.After(of.EndsAt) })
}

// awaitNotices waits for the last of the notifications about a device, and checks that there were no others.
func (am *server) awaitNotices(device string, want ...string) (last notice) {
	am.t.Helper()
	var got []string
	connecttest.Eventually(am.t, fmt.Sprint("the notifications ", want, " for ", device), func() bool {
		am.mu.Lock()
		defer am.mu.Unlock()
		got = nil
		for _, n := range am.notified {
			if n.Labels["device"] == device {
				got, last = append(got, n.Status), n
			}
		}
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		am.t.Fatalf("the notifications for %s are %v, want %v", device, got, want)
	}
	return last
}

const (
	stream = "streams: {readings: {columns: {device: string, temp: double}}}\n"
	hot    = `
queries:
  - name: hot
    sql: SELECT device, temp FROM readings [PARTITION BY device ROWS 1] WHERE temp > :level
    params: [{id: u1, level: 90, team: ops}]
    alert: {}
    labels: {team: "{tags.team}"}
    to: [am]
`
)

func sink(settings string, args ...any) string {
	return "sinks: {am: {alertmanager: {" + fmt.Sprintf(settings, args...) + "}}}\n"
}

func report(s *connecttest.Service, device string, temp int) {
	s.Post("/v1/streams/readings", fmt.Sprintf("device,temp\n%s,%d\n", device, temp))
}

func TestARestartNeitherRepeatsAnAlertNorLosesItsResolution(t *testing.T) {
	t.Parallel()
	am := newServer(t).start()
	rules := stream + hot + sink("url: %q, resend: 1h", am.url) // so only a start resends, and nothing lapses
	s := connecttest.Start(t, rules)
	report(s, "pump", 95)
	first := am.await("pump", nil)
	if got := fmt.Sprint(first.Labels, first.Annotations); got != "map[alertname:hot device:pump id:u1 team:ops] map[temp:95]" {
		t.Errorf("the alert is %s", got)
	}
	am.awaitNotices("pump", "firing")
	for _, end := range []func(){func() { s.Kill() }, func() { s.Stop() }} {
		end()
		before := am.await("pump", nil)
		s.Restart()
		if again := am.awaitResend(before); !again.StartsAt.Equal(first.StartsAt) {
			t.Errorf("it started at %v, and after a restart at %v", first.StartsAt, again.StartsAt)
		}
	}

	// The resolution waits in the queue when eddyq is killed.
	s.Reload(stream + hot + sink(`url: "http://127.0.0.1:%d"`, porttest.Free(t)))
	report(s, "pump", 50)
	connecttest.Eventually(t, "the resolution", func() bool { return len(s.Results("hot")) == 2 })
	s.Kill()
	killed := time.Now()
	s.WriteRules(rules)
	s.Restart()
	if last := am.awaitNotices("pump", "firing", "resolved"); !last.StartsAt.Truncate(time.Millisecond).Equal(first.StartsAt) || last.EndsAt.After(killed) {
		t.Errorf("it started at %v and resolved before %v, but the notice is %+v", first.StartsAt, killed, last)
	}

	report(s, "fan", 95)
	am.awaitNotices("fan", "firing")
	s.Reload(strings.Replace(rules, "id: u1, level: 90", "id: u2, level: 200", 1))
	am.awaitNotices("fan", "firing", "resolved")
	am.awaitNotices("pump", "firing", "resolved")
}

func TestResendsReachEveryReplicaAndOneThatWasKilled(t *testing.T) {
	t.Parallel()
	a, b := newServer(t), newServer(t)
	sinks := sink("url: [%q, %q], resend: 1s", a.url, b.url)
	s := connecttest.Start(t, stream+hot+sinks)
	report(s, "pump", 95)
	connecttest.Eventually(t, "a failure", func() bool { return s.Sink("am").State == "retrying" })
	first := a.start().await("pump", nil)
	b.start().await("pump", nil)
	a.awaitResend(first)

	a.Kill()
	report(s, "fan", 95)
	b.await("fan", nil)
	if again := a.start().await("pump", nil); !again.StartsAt.Equal(first.StartsAt) {
		t.Errorf("it started at %v, and after Alertmanager's restart at %v", first.StartsAt, again.StartsAt)
	}
	a.awaitNotices("fan", "firing")

	lapse := a.awaitResend(a.await("fan", nil)).EndsAt
	s.Reload(stream + sinks)
	for _, am := range []*server{a, b} {
		if last := am.awaitNotices("fan", "firing", "resolved"); !last.EndsAt.Before(lapse) {
			t.Errorf("the deleted query's alert was left to lapse: %+v", last)
		}
	}
}

func TestTheExampleOverMutualTLS(t *testing.T) {
	t.Parallel()
	const example = "../../../examples/connect-alertmanager/"
	rules, err := os.ReadFile(example + "rules.yaml")
	rows, err2 := os.ReadFile(example + "readings.csv")
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	am, c := newServer(t), connecttest.NewCertificates(t)
	am.config, am.url, am.client = example+"alertmanager.yml", "https://"+am.address, &http.Client{Transport: &http.Transport{TLSClientConfig: c.Client}}
	am.flags = []string{"--web.config.file=" + connecttest.WriteFile(t, am.dir, "web.yml", fmt.Sprintf(
		"tls_server_config: {cert_file: %q, key_file: %q, client_ca_file: %q, client_auth_type: RequireAndVerifyClientCert}", c.ServerCert, c.ServerKey, c.CA))}
	am.start()
	s := connecttest.Start(t, strings.ReplaceAll(string(rules), `"http://localhost:9093"`,
		fmt.Sprintf("%q, tls: {ca_file: %q, cert_file: %q, key_file: %q}", am.url, c.CA, c.ClientCert, c.ClientKey)))
	before := time.Now().Add(-time.Second)
	s.Post("/v1/streams/readings", string(rows))
	got := am.await("pump", nil)
	if fmt.Sprint(got.Labels, got.Annotations) != "map[alertname:hot device:pump severity:page] map[temp:95]" || got.StartsAt.Before(before) {
		t.Errorf("the alert is %+v", got)
	}
}
