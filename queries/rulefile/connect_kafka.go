package rulefile

import (
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/connectors"
)

var kafkaKeys = slices.Concat([]key[connectors.Kafka]{
	required(setting("brokers", several("a broker", brokerFlaw), func(k *connectors.Kafka) *[]string { return &k.Brokers })),
	nested("tls", &tlsSection, func(k *connectors.Kafka) **connectors.TLS { return &k.TLS }),
	{name: "mechanism", read: func(d *decoder, k *connectors.Kafka, e entry) {
		k.Mechanism = d.choice(e, "plain", "scram-sha-256", "scram-sha-512")
	}},
}, within(loginKeys, func(k *connectors.Kafka) *connectors.Login { return &k.Login }))

var kafkaSourceSection = section[connectors.KafkaSource]{
	name: "a Kafka source", example: `{brokers: ["HOST:9092"], topics: [TOPIC]}`,
	keys: append(within(kafkaKeys, func(s *connectors.KafkaSource) *connectors.Kafka { return &s.Kafka }),
		required(setting("topics", several("a topic", kafkaTopicFlaw), func(s *connectors.KafkaSource) *[]string { return &s.Topics })),
	),
	check: func(d *decoder, _ *connectors.KafkaSource, w written) { d.checkKafka(w) },
}

var kafkaSinkSection = section[connectors.KafkaSink]{
	name: "a Kafka sink", example: `{brokers: ["HOST:9092"], topic: TOPIC}`,
	keys: append(within(kafkaKeys, func(s *connectors.KafkaSink) *connectors.Kafka { return &s.Kafka }),
		required(setting("topic", pattern(kafkaTopicFlaw), func(s *connectors.KafkaSink) *connectors.Pattern { return &s.Topic })),
		setting("key", pattern(nil), func(s *connectors.KafkaSink) *connectors.Pattern { return &s.Key }),
	),
	check: func(d *decoder, _ *connectors.KafkaSink, w written) { d.checkKafka(w) },
}

func (d *decoder) checkKafka(w written) {
	d.needs(w, "password_file", "username", "")
	d.needs(w, "username", "password_file", "")
	d.needs(w, "mechanism", "username", "")
}

func brokerFlaw(broker string) (cause, hint string) {
	switch host, port, err := net.SplitHostPort(broker); {
	case strings.Contains(broker, "://"):
		return "it has a scheme", "write HOST:PORT, and add tls: {} for TLS"
	case strings.Contains(broker, ","):
		return "it has several hosts", "write a list: [HOST:PORT, HOST:PORT]"
	case err != nil || host == "" || strings.ContainsAny(host, " /") || !isPort(port):
		return "it is not a host and a port", "write HOST:PORT, such as localhost:9092"
	}
	return "", ""
}

var isKafkaTopic = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`).MatchString

func kafkaTopicFlaw(topic string) (cause, hint string) {
	if !isKafkaTopic(topic) || topic == "." || topic == ".." {
		return "Kafka takes no such name", "a topic has up to 249 of a-z, A-Z, 0-9, dot, _ and -, and no wildcard"
	}
	return "", ""
}
