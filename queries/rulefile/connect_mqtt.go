package rulefile

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/connectors"
)

var mqttKeys = slices.Concat([]key[connectors.MQTT]{
	required(setting("url", one(address("mqtt", "mqtts")), func(m *connectors.MQTT) *string { return &m.URL })),
	nested("tls", &tlsSection, func(m *connectors.MQTT) **connectors.TLS { return &m.TLS }),
	setting("client_id", (*decoder).word, func(m *connectors.MQTT) *string { return &m.ClientID }),
}, within(loginKeys, func(m *connectors.MQTT) *connectors.Login { return &m.Login }))

var mqttSourceSection = section[connectors.MQTTSource]{
	name: "an MQTT source", example: "{url: mqtt://HOST, topics: [TOPIC]}",
	keys: append(within(mqttKeys, func(s *connectors.MQTTSource) *connectors.MQTT { return &s.MQTT }),
		required(setting("topics", several("a topic", mqttFilterFlaw), func(s *connectors.MQTTSource) *[]string { return &s.Topics })),
	),
	check: func(d *decoder, s *connectors.MQTTSource, w written) {
		if err := s.CheckOverlap(); err != nil {
			d.fail(w.among("topics")[0].Place, err.Error(), "narrow one, or use one that covers both")
		}
	},
}

var mqttSinkSection = section[connectors.MQTTSink]{
	name: "an MQTT sink", example: "{url: mqtt://HOST, topic: TOPIC}",
	keys: append(within(mqttKeys, func(s *connectors.MQTTSink) *connectors.MQTT { return &s.MQTT }),
		required(setting("topic", pattern(mqttTopicFlaw), func(s *connectors.MQTTSink) *connectors.Pattern { return &s.Topic })),
		setting("retain", (*decoder).flag, func(s *connectors.MQTTSink) *bool { return &s.Retain }),
	),
}

func mqttFilterFlaw(filter string) (cause, hint string) {
	if filter == "" {
		return "it is empty", `"#" stands for every topic`
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		switch {
		case len(level) > 1 && strings.ContainsAny(level, "+#"):
			return "a wildcard must be a whole level", "write it between slashes, as in sensors/+/heat"
		case level == "#" && i < len(levels)-1:
			return "# can only be the last level", "+ stands for one level"
		}
	}
	return "", ""
}

func mqttTopicFlaw(topic string) (cause, hint string) {
	if strings.ContainsAny(topic, "+#") {
		return "it has a wildcard", wildcardHint
	}
	return "", ""
}
