package connectors

// MQTT is how to reach an MQTT broker.
type MQTT struct {
	URL string `json:"url"`
	TLS *TLS   `json:"tls,omitempty"`
	Login
	ClientID string `json:"client_id,omitempty"`
}

// An MQTTSource subscribes to topic filters.
type MQTTSource struct {
	MQTT
	Topics []string `json:"topics"`
}

// An MQTTSink publishes to a topic.
type MQTTSink struct {
	MQTT
	Topic  Pattern `json:"topic"`
	Retain bool    `json:"retain,omitempty"`
}
