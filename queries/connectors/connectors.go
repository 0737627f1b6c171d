// Package connectors holds the settings of sources and sinks, as plain data. It is not a supported API.
//
// A secret is only ever the path of a file, which is read at each connection. So settings may be stored, compared and shown.
// The JSON names are those of the rule file, and checkpoints hold them.
package connectors

import "time"

// A Source says where a stream's or a table's rows come from. Exactly one of its kinds is set.
type Source struct {
	File  *FileSource  `json:"file,omitempty"`
	NATS  *NATSSource  `json:"nats,omitempty"`
	Kafka *KafkaSource `json:"kafka,omitempty"`
	MQTT  *MQTTSource  `json:"mqtt,omitempty"`

	// Latest is start: latest. A source with no position yet then passes over what is there already.
	Latest bool `json:"latest,omitempty"`
	// SkipGaps is on_gap: skip. Messages that went before they were read are then reported, and reading goes on.
	SkipGaps bool `json:"skip_gaps,omitempty"`
	// MergeWait is how long rows wait for a partition that has nothing to read; 0 for the default.
	MergeWait time.Duration `json:"merge_wait,omitempty"`
}

// Kind returns the source's key in a rule file.
func (s *Source) Kind() string {
	switch {
	case s.File != nil:
		return "file"
	case s.NATS != nil:
		return "nats"
	case s.Kafka != nil:
		return "kafka"
	}
	return "mqtt"
}

// DefaultQueueSize is the cap of a sink's queue, in bytes.
const DefaultQueueSize = 1 << 30

// A Sink says where results go. Exactly one of its kinds is set.
type Sink struct {
	Name string `json:"name"`

	Webhook      *WebhookSink      `json:"webhook,omitempty"`
	Alertmanager *AlertmanagerSink `json:"alertmanager,omitempty"`
	Prometheus   *PrometheusSink   `json:"prometheus,omitempty"`
	File         *FileSink         `json:"file,omitempty"`
	NATS         *NATSSink         `json:"nats,omitempty"`
	Kafka        *KafkaSink        `json:"kafka,omitempty"`
	MQTT         *MQTTSink         `json:"mqtt,omitempty"`

	QueueSize int64 `json:"queue_size,omitempty"` // 0 for the default
	Block     bool  `json:"block,omitempty"`      // when_full: block
}

// Kind returns the sink's key in a rule file.
func (s *Sink) Kind() string {
	switch {
	case s.Webhook != nil:
		return "webhook"
	case s.Alertmanager != nil:
		return "alertmanager"
	case s.Prometheus != nil:
		return "prometheus"
	case s.File != nil:
		return "file"
	case s.NATS != nil:
		return "nats"
	case s.Kafka != nil:
		return "kafka"
	}
	return "mqtt"
}

// IsQueued is false for gauges, which are read from their relations at each scrape and so cannot fall behind.
func (s *Sink) IsQueued() bool { return s.Prometheus == nil }

// TLS is how a client checks a server, and proves itself to it. The zero value trusts the system's authorities.
type TLS struct {
	CAFile             string `json:"ca_file,omitempty"`
	CertFile           string `json:"cert_file,omitempty"`
	KeyFile            string `json:"key_file,omitempty"`
	ServerName         string `json:"server_name,omitempty"`
	InsecureSkipVerify bool   `json:"insecure_skip_verify,omitempty"`
}

// A Login is a user and a password.
type Login struct {
	Username     string `json:"username,omitempty"`
	PasswordFile string `json:"password_file,omitempty"`
}
