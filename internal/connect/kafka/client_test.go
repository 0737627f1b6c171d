package kafka

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/eddyq/eddyq/queries/connectors"
)

func TestTLSAndLogins(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	web.Close()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.NumBrokers(1), kfake.SeedTopics(1, "t"), kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}),
				kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "u", "right-secret"))
			dir := t.TempDir()
			k := connectors.Kafka{Brokers: c.brokers, TLS: &connectors.TLS{}, Mechanism: mechanism}
			k.Username, k.PasswordFile = "u", filepath.Join(dir, "password")
			in, sink, results := newInlet(t, k, "t"), newTestSink(t, k, "t", ""), resultsOf(1)
			bothFail := func(want string) {
				t.Helper()
				in.start().fails(want)
				_, err := sink.Send(t.Context(), results)
				if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+in.err.Error(), "-secret") {
					t.Errorf("got %v and %v, want %s", err, in.err, want)
				}
			}
			bothFail("unknown authority")
			k.TLS.CAFile = filepath.Join(dir, "ca.pem")
			must(t, os.WriteFile(k.TLS.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
			bothFail("cannot read the password_file")
			must(t, os.WriteFile(k.PasswordFile, []byte("wrong-secret\n"), 0o600))
			bothFail("check brokers, tls, username, password_file")
			must(t, os.WriteFile(k.PasswordFile, []byte("right-secret\n"), 0o600))
			sendAll(t, sink, results)
			in.start().reaches(`t/0[{"query":"q0","seq":0,"row":{"v":1}}]@1+0`)
		})
	}
}
