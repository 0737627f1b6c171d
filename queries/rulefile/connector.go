package rulefile

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eddyq/eddyq/queries/connectors"
)

// A Sink declares where results may go.
type Sink struct {
	Name     Text
	Settings *connectors.Sink
	Flawed   bool // the declaration has an error, so no query can be checked against it
}

var feedSection = section[connectors.Source]{
	name: "a source", example: "{file: {path: FILE}}, or the same with nats, kafka or mqtt",
	keys: []key[connectors.Source]{
		nested("file", &fileSourceSection, func(s *connectors.Source) **connectors.FileSource { return &s.File }),
		nested("nats", &natsSourceSection, func(s *connectors.Source) **connectors.NATSSource { return &s.NATS }),
		nested("kafka", &kafkaSourceSection, func(s *connectors.Source) **connectors.KafkaSource { return &s.Kafka }),
		nested("mqtt", &mqttSourceSection, func(s *connectors.Source) **connectors.MQTTSource { return &s.MQTT }),
		setting("start", either("earliest", "latest"), func(s *connectors.Source) *bool { return &s.Latest }),
		setting("on_gap", either("stop", "skip"), func(s *connectors.Source) *bool { return &s.SkipGaps }),
		setting("merge_wait", (*decoder).wait, func(s *connectors.Source) *time.Duration { return &s.MergeWait }),
	},
	check: func(d *decoder, _ *connectors.Source, w written) {
		d.exactlyOne(w, "a source", "a source is of one kind; declare a stream for each", "file", "nats", "kafka", "mqtt")
	},
}

var sinkSection = section[connectors.Sink]{
	name: "a sink", example: "{webhook: {url: URL}}, or the same with another kind",
	keys: []key[connectors.Sink]{
		nested("webhook", &webhookSection, func(s *connectors.Sink) **connectors.WebhookSink { return &s.Webhook }),
		nested("alertmanager", &alertmanagerSection, func(s *connectors.Sink) **connectors.AlertmanagerSink { return &s.Alertmanager }),
		nested("prometheus", &prometheusSection, func(s *connectors.Sink) **connectors.PrometheusSink { return &s.Prometheus }),
		nested("file", &fileSinkSection, func(s *connectors.Sink) **connectors.FileSink { return &s.File }),
		nested("nats", &natsSinkSection, func(s *connectors.Sink) **connectors.NATSSink { return &s.NATS }),
		nested("kafka", &kafkaSinkSection, func(s *connectors.Sink) **connectors.KafkaSink { return &s.Kafka }),
		nested("mqtt", &mqttSinkSection, func(s *connectors.Sink) **connectors.MQTTSink { return &s.MQTT }),
		setting("queue_size", size, func(s *connectors.Sink) *int64 { return &s.QueueSize }),
		setting("when_full", either("drop", "block"), func(s *connectors.Sink) *bool { return &s.Block }),
	},
	check: func(d *decoder, s *connectors.Sink, w written) {
		d.exactlyOne(w, "a sink", "a sink is of one kind; declare one for each, and list both under to",
			"webhook", "alertmanager", "prometheus", "file", "nats", "kafka", "mqtt")
		for _, k := range w.among("queue_size", "when_full") {
			if !s.IsQueued() {
				d.fail(k.Place, Quote(k.Value)+` cannot go with "prometheus"`, "gauges are read at each scrape, and have no queue")
			}
		}
	},
}

func (d *decoder) feed(s *Source, e entry) {
	if d.live {
		d.refuseSecret(e.key.Place, `a request cannot give a "source"`, "declare this in the rule file, or leave it out and POST the rows")
		return
	}
	s.Feed = feedSection.settings(d, e)
}

// sinks reads the mapping under sinks.
func (d *decoder) sinks(e entry) {
	if isNull(e.value) {
		return
	}
	declarations, ok := d.mapping(e.value, "sinks", "write NAME: {webhook: {url: URL}} for each, with no dash")
	d.rules.Incomplete = d.rules.Incomplete || !ok
	for _, declaration := range declarations {
		if before := d.errors; d.validName(declaration.key) {
			settings := sinkSection.settings(d, declaration)
			settings.Name = declaration.key.Value
			d.rules.Sinks = append(d.rules.Sinks, &Sink{declaration.key, settings, d.errors > before})
		}
	}
}

var tlsSection = section[connectors.TLS]{
	name: "tls", example: "tls: {} to trust the system's authorities, or tls: {ca_file: FILE}",
	keys: []key[connectors.TLS]{
		setting("ca_file", (*decoder).secretFile, func(t *connectors.TLS) *string { return &t.CAFile }),
		setting("cert_file", (*decoder).secretFile, func(t *connectors.TLS) *string { return &t.CertFile }),
		setting("key_file", (*decoder).secretFile, func(t *connectors.TLS) *string { return &t.KeyFile }),
		setting("server_name", (*decoder).word, func(t *connectors.TLS) *string { return &t.ServerName }),
		setting("insecure_skip_verify", (*decoder).flag, func(t *connectors.TLS) *bool { return &t.InsecureSkipVerify }),
	},
	check: func(d *decoder, _ *connectors.TLS, w written) {
		const hint = "a client proves itself with a certificate and its key; both may name one file"
		d.needs(w, "cert_file", "key_file", hint)
		d.needs(w, "key_file", "cert_file", hint)
	},
}

var loginKeys = []key[connectors.Login]{
	setting("username", (*decoder).word, func(l *connectors.Login) *string { return &l.Username }),
	setting("password_file", (*decoder).secretFile, func(l *connectors.Login) *string { return &l.PasswordFile }),
}

// address returns the test of a URL with one of some schemes.
func address(schemes ...string) flaw {
	return func(value string) (cause, hint string) {
		hint = "write SCHEME://HOST or SCHEME://HOST:PORT, where the scheme is " + oneOf(schemes)
		switch u, err := url.Parse(value); {
		case !strings.Contains(value, "://"):
			return "it has no scheme", hint
		case err != nil || strings.Contains(value, " "):
			return "it is not a URL", hint
		case !slices.Contains(schemes, u.Scheme):
			return fmt.Sprintf("the scheme %s is not known here", Quote(u.Scheme)), hint
		case u.Hostname() == "":
			return "it has no host", hint
		case strings.Contains(u.Host, ","):
			return "it has several hosts", "where several are taken, write a list: [URL, URL]"
		case !isPort(cmp.Or(u.Port(), "1")):
			return "its port is not from 1 to 65535", ""
		}
		return "", ""
	}
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
