package hub

import (
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/alertmanager"
	"github.com/eddyq/eddyq/internal/connect/file"
	"github.com/eddyq/eddyq/internal/connect/kafka"
	"github.com/eddyq/eddyq/internal/connect/mqtt"
	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/connect/webhook"
	"github.com/eddyq/eddyq/queries/connectors"
)

// newSource returns the source of the stream or table with a name. It connects to nothing yet.
func (h *Hub) newSource(name string, s *connectors.Source, monitor *connect.Monitor) connect.Source {
	switch s.Kind() {
	case "file":
		return file.NewSource(s.File, s.Latest)
	case "kafka":
		return kafka.NewSource(s, h.seat, monitor.Warn)
	case "mqtt":
		return mqtt.NewSource(name, s, h.seat)
	}
	return nats.NewSource(s)
}

// newSink connects to nothing yet.
func (h *Hub) newSink(s *connectors.Sink) connect.Sink {
	switch s.Kind() {
	case "file":
		return file.NewSink(s.File)
	case "kafka":
		return kafka.NewSink(s.Kafka, h.seat)
	case "webhook":
		return webhook.New(s.Webhook, h.seat)
	case "alertmanager":
		return alertmanager.New(s.Name, s.Alertmanager, h.seat, h.options.Machine, h.options.Log.With("sink", s.Name))
	case "mqtt":
		return mqtt.NewSink(s.Name, s.MQTT, h.seat)
	}
	return nats.NewSink(s.NATS, h.seat)
}
