package file

import (
	"os"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const resultLine = `{"query":"q","seq":1}` + "\n"

func (r *rig) send(s *Sink) {
	r.t.Helper()
	if taken, err := s.Send(r.t.Context(), []connect.Result{{Line: []byte(resultLine)}}); taken != 1 || err != nil {
		r.t.Fatal(taken, err)
	}
}

func (r *rig) expectText(suffix, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(r.path(suffix)); string(got) != want {
		r.t.Errorf("app.log%s holds %q (%v), and not %q", suffix, got, err, want)
	}
}

func TestTheSinkHealsItsLastLine(t *testing.T) {
	for before, kept := range map[string]string{
		"": "", `{"qu`: "", resultLine: resultLine, resultLine + `{"query":"q","s`: resultLine,
		resultLine + "\x00\x00": resultLine, "a note": "a note\n", `{"query":"` + strings.Repeat("q", 100_000): "",
	} {
		r := newRig(t, "")
		r.write("", before)
		s := NewSink(&connectors.FileSink{Path: r.path("")})
		r.send(s)
		s.Close()
		r.expectText("", kept+resultLine)
	}
}

func TestTheSinkFollowsItsPath(t *testing.T) {
	r := newRig(t, "")
	s := NewSink(&connectors.FileSink{Path: r.path("")})
	defer s.Close()
	r.send(s)
	r.rename("", ".2")
	r.send(s)
	r.copyTruncate()
	r.send(s)
	for _, suffix := range []string{"", ".1", ".2"} {
		r.expectText(suffix, resultLine)
	}
	r.must(os.Remove(r.path("")))
	r.must(os.Mkdir(r.path(""), 0o777))
	if taken, err := s.Send(t.Context(), []connect.Result{{Line: []byte(resultLine)}}); taken != 0 || err == nil {
		t.Fatal("a folder took", taken, err)
	}
	r.must(os.Remove(r.path("")))
	r.send(s)
	r.expectText("", resultLine)
}
