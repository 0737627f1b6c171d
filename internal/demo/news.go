package demo

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/machine"
)

const (
	stepsPerStory = 5
	// Of the stories, one in so many comes too late, and one in so many has a word where its number belongs.
	lateEvery, garbledEvery = 23, 31
)

// A wire is a careless feed of news. It sends JSON text, so the parser and the stream's watermark judge it as they would any other.
type wire struct {
	machine *machine.Machine
	input   machine.Input
	reader  *codec.Reader
	random  *rand.Rand
	stories int
}

func (k *Market) openWire() error {
	in := k.input("news")
	parser, err := codec.NewParser(codec.Options{Schemas: []*codec.Schema{in.Source.Schema}, Live: true})
	if err == nil {
		k.wire = wire{machine: k.machine, input: in, reader: parser.NewReader(nil, ""), random: rand.New(rand.NewPCG(3, 4))}
	}
	return err
}

// report sends one story.
func (w *wire) report(stocks []stock) {
	now, sentiment := time.Now(), fmt.Sprintf("%.2f", 2*w.random.Float64()-1)
	written := now.Add(-time.Duration(w.random.IntN(500)) * time.Millisecond)
	switch w.stories++; {
	case w.stories%lateEvery == 0:
		written = written.Add(-time.Duration(5+w.random.IntN(20)) * time.Second)
	case w.stories%garbledEvery == 0:
		sentiment = `"bullish"`
	}
	w.reader.Reset(bytes.NewReader(fmt.Appendf(nil, `{"ts": %q, "sym": %q, "sentiment": %s}`,
		written.UTC().Format("2006-01-02T15:04:05.000Z"), stocks[w.random.IntN(len(stocks))].sym, sentiment)), "wire")
	rows, err := w.reader.Next()
	if err != nil {
		return // the stream skips bad rows, so this does not happen
	}
	in := w.input
	in.Rows, in.Arrived = &rows.Parts[0].Batch, now
	_, _ = w.machine.Offer(in, machine.BadRows{Count: len(rows.Bad), Last: rows.Bad}) // a user may have deleted the stream
}
