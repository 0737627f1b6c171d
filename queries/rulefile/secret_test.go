package rulefile_test

import (
	"strings"
	"testing"

	"github.com/eddyq/eddyq/queries/rulefile"
)

func TestASecretIsRefusedAndNotShown(t *testing.T) {
	for _, settings := range []string{
		`{webhook: {url: "https://user:hunter2@host/"}}`,
		`{webhook: {url: "https://hunter2@host/"}}`,
		`{webhook: {url: "https://user:pass/hunter2@host/"}}`,
		`{webhook: {url: "https://host/?a=b&access_token=hunter2"}}`,
		`{webhook: {url: "https://hooks.slack.com/services/hunter2"}}`,
		`{webhook: {url_file: "https://user:hunter2@host/"}}`,
		`{webhook: {ulr: "https://user:hunter2@host/"}}`,
		`{webhook: "https://user:hunter2@host/"}`,
		`"https://host/?key=hunter2"`,
		`{webhook: {url: "https://host", secret: hunter2, timeout: soon}}`,
		`{webhook: {url: "https://host", url: again, Token: hunter2}}`,
		`{webhook: {url: "https://host", password:hunter2}}`,
		`{webhook: {url: "https://host", password: a,hunter2}}`,
		`{webhook: {url: "https://host", password: *hunter2}}`,
		`{webhook: {url: "https://host", password: @hunter2}}`,
		`{webhook: {url: "https://host", password: !hunter2 a}}`,
		`{webhook: {url: "https://host", pasword: hunter2}}`,
		`{webhook: {url: "https://host", headers: {Authorization: Bearer hunter2}}}`,
		`{webhook: {url: "https://host", headers: {X-Api-Key: hunter2}}}`,
		`{webhook: {url: "https://host", tls: {key: hunter2}}}`,
		`{webhook: {url: "https://host"}, token: hunter2}`,
		`{kafka: {brokers: ["user:hunter2@host:9092"], topic: t}}`,
		`{kafka: {brokers: ["host:9092"], topic: t, sasl: {password: hunter2}}}`,
		`{nats: {url: ["nats://a", "nats://hunter2@b"], subject: s}}`,
		"\n  mqtt:\n   url: mqtt://host\n   topic: t\n   password:\n    hunter2",
	} {
		_, problems := rulefile.Parse("rules.yaml", []byte("sinks:\n out: "+settings), t.TempDir(), rulefile.DefaultLimits())
		if !problems.HasErrors() || strings.Contains(problems.String(), "hunter2") {
			t.Errorf("%s gave\n%s", settings, problems)
		}
	}
}

func TestAnAddressWithNoSecretIsTaken(t *testing.T) {
	for _, url := range []string{"https://host/@name", "https://host:8443/to/a@b", "http://[::1]:80/a?b=c&monkey=d", "https://host:8443/tokens"} {
		text := "sinks: {out: {webhook: {url: '" + url + "'}}}"
		if _, problems := rulefile.Parse("rules.yaml", []byte(text), "", rulefile.DefaultLimits()); len(problems) > 0 {
			t.Errorf("%s gave\n%s", url, problems)
		}
	}
}
