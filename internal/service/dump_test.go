package service_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A dump is all that a JetStream holds. Unlike a server's own files, it suits any version of NATS.
// In a file, each stream is a line of JSON, and its messages are the lines after it.
type dump []*dumpedStream

type dumpedStream struct {
	Config   jetstream.StreamConfig `json:"stream"`
	Last     uint64                 `json:"last"`
	messages []dumpedMessage
}

type dumpedMessage struct {
	Seq     uint64      `json:"seq"`
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header,omitempty"`
	Text    string      `json:"text,omitempty"` // in place of data that people can read
	Data    []byte      `json:"data,omitempty"`
}

func (s *dumpedStream) add(seq uint64, subject string, header nats.Header, data []byte) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { // these tell how it was sent or read, and not what it is
		return strings.HasPrefix(name, "Nats-") && name != jetstream.MsgIDHeader && name != jetstream.MsgRollup
	})
	m := dumpedMessage{Seq: seq, Subject: subject, Header: header, Data: data}
	if utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' }) {
		m.Text, m.Data = string(data), nil
	}
	s.messages, s.Last = append(s.messages, m), max(s.Last, seq)
}

func (d dump) stream(name string) *dumpedStream {
	return d[slices.IndexFunc(d, func(s *dumpedStream) bool { return s.Config.Name == name })]
}

func takeDump(t *testing.T, js jetstream.JetStream) (d dump) {
	list := js.ListStreams(t.Context())
	for info := range list.Info() {
		stream, err := js.Stream(t.Context(), info.Config.Name)
		check(t, err)
		s := &dumpedStream{Config: info.Config, Last: info.State.LastSeq}
		s.Config.Metadata = nil
		for next := uint64(1); ; {
			m, err := stream.GetMsg(t.Context(), next, jetstream.WithGetMsgSubject(">"))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				break
			}
			check(t, err)
			s.add(m.Sequence, m.Subject, m.Header, m.Data)
			next = m.Sequence + 1
		}
		d = append(d, s)
	}
	check(t, list.Err())
	return d
}

// load gives each message its sequence, by filling the gaps with messages that it then purges.
func (d dump) load(t *testing.T, js jetstream.JetStream) {
	const filler = "filler"
	for _, s := range d {
		config := s.Config
		config.Subjects = append([]string{filler}, config.Subjects...)
		stream, err := js.CreateStream(t.Context(), config)
		check(t, err)
		var last uint64
		publish := func(m *nats.Msg) {
			ack, err := js.PublishMsg(t.Context(), m)
			if check(t, err); ack.Sequence != last+1 {
				t.Fatalf("message %d of %s has become %d", last+1, config.Name, ack.Sequence)
			}
			last++
		}
		fillTo := func(seq uint64) {
			for last < seq {
				publish(&nats.Msg{Subject: filler})
			}
		}
		for _, m := range s.messages {
			fillTo(m.Seq - 1)
			publish(&nats.Msg{Subject: m.Subject, Header: m.Header, Data: append([]byte(m.Text), m.Data...)})
		}
		fillTo(s.Last)
		check(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject(filler)))
		_, err = js.UpdateStream(t.Context(), s.Config)
		check(t, err)
	}
}

func (d dump) text(t *testing.T) string {
	var text strings.Builder
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for _, s := range d {
		check(t, lines.Encode(s))
		for _, m := range s.messages {
			check(t, lines.Encode(m))
		}
	}
	return text.String()
}

func readDump(t *testing.T, path string) (d dump) {
	text, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte(`{"stream":`)) {
			d = append(d, new(dumpedStream))
			check(t, json.Unmarshal(line, d[len(d)-1]))
			continue
		}
		var m dumpedMessage
		check(t, json.Unmarshal(line, &m))
		d[len(d)-1].messages = append(d[len(d)-1].messages, m)
	}
	return d
}
