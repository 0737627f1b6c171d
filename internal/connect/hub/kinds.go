package hub

import (
	"context"
	"errors"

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
func newSource(name string, s *connectors.Source, monitor *connect.Monitor) connect.Source {
	switch s.Kind() {
	case "file":
		return file.NewSource(s.File, s.Latest)
	case "kafka":
		return kafka.NewSource(s, monitor.Warn)
	case "mqtt":
		return mqtt.NewSource(name, s)
	case "nats":
		return nats.NewSource(s)
	default:
		return unsupported(s.Kind())
	}
}

// newSink connects to nothing yet.
func (h *Hub) newSink(s *connectors.Sink) connect.Sink {
	switch s.Kind() {
	case "file":
		return file.NewSink(s.File)
	case "kafka":
		return kafka.NewSink(s.Kafka)
	case "webhook":
		return webhook.New(s.Webhook)
	case "alertmanager":
		return alertmanager.New(s.Name, s.Alertmanager, h.options.Machine, h.options.Log.With("sink", s.Name))
	case "mqtt":
		return mqtt.NewSink(s.Name, s.MQTT)
	case "nats":
		return nats.NewSink(s.NATS)
	default:
		return unsupported(s.Kind())
	}
}

// unsupported is a kind of connector that this build lacks.
type unsupported string

func (u unsupported) err() error { return errors.New(string(u) + " is not supported yet") }

func (u unsupported) Read(context.Context, map[string]connect.Mark, connect.Inlet) error {
	return u.err()
}
func (u unsupported) Send(context.Context, []connect.Result) (int, error) { return 0, u.err() }
func (unsupported) Close()                                                {}
