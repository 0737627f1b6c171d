package connectors

// Kafka is how to reach Kafka brokers.
type Kafka struct {
	Brokers []string `json:"brokers"`
	TLS     *TLS     `json:"tls,omitempty"`
	Login
	Mechanism string `json:"mechanism,omitempty"` // of SASL: plain, scram-sha-256 or scram-sha-512
}

// A KafkaSource reads every partition of some topics.
type KafkaSource struct {
	Kafka
	Topics []string `json:"topics"`
}

// A KafkaSink produces to a topic.
type KafkaSink struct {
	Kafka
	Topic Pattern `json:"topic"`
	Key   Pattern `json:"key,omitempty"`
}
