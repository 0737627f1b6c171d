package connectors

import (
	"errors"
	"strings"
)

// A Pattern is text in which {column}, {id}, {query} and {tags.NAME} stand for a result's values. {{ and }} are braces.
type Pattern string

// A Piece of a pattern is some text, or the name between a pair of braces.
type Piece struct {
	Text   string
	IsName bool
}

// Pieces cuts a pattern up.
func (p Pattern) Pieces() (pieces []Piece, err error) {
	for rest := string(p); rest != ""; {
		at := strings.IndexAny(rest, "{}")
		switch {
		case at < 0:
			return append(pieces, Piece{Text: rest}), nil
		case at > 0:
			pieces, rest = append(pieces, Piece{Text: rest[:at]}), rest[at:]
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
			pieces, rest = append(pieces, Piece{Text: rest[:1]}), rest[2:]
		default:
			name, after, closed := strings.Cut(rest[1:], "}")
			if rest[0] == '}' || !closed || name == "" || strings.Contains(name, "{") {
				return nil, errors.New("its braces do not enclose a name")
			}
			pieces, rest = append(pieces, Piece{name, true}), after
		}
	}
	return pieces, nil
}

// Patterns returns the patterns among a sink's settings, by what a message calls each.
func (s *Sink) Patterns() map[string]Pattern {
	switch {
	case s.NATS != nil:
		return map[string]Pattern{"subject": s.NATS.Subject}
	case s.Kafka != nil:
		return map[string]Pattern{"topic": s.Kafka.Topic, "key": s.Kafka.Key}
	case s.MQTT != nil:
		return map[string]Pattern{"topic": s.MQTT.Topic}
	case s.Webhook != nil:
		headers := map[string]Pattern{}
		for name, value := range s.Webhook.Headers {
			headers["header "+name] = value
		}
		return headers
	}
	return nil
}
