package codec

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// schemaOf makes a schema from "ts:timestamp n:int". A column named ts holds event time.
func schemaOf(name, columns string, changes ...func(*Schema)) *Schema {
	s := &Schema{Name: name, Time: -1}
	for i, declaration := range strings.Fields(columns) {
		name, typeName, _ := strings.Cut(declaration, ":")
		c := Column{Name: name}
		for t := column.Int; t <= column.JSON; t++ {
			if t.String() == typeName {
				c.Type = t
			} else if column.ArrayOf(t).String() == typeName {
				c.Type = column.ArrayOf(t)
			}
		}
		if s.Columns = append(s.Columns, c); name == "ts" {
			s.Time = i
		}
	}
	for _, change := range changes {
		change(s)
	}
	return s
}

func skipping(s *Schema) { s.SkipBad = true }

func keyed(key ...int) func(*Schema) { return func(s *Schema) { s.Table, s.Key = true, key } }

func newParser(t testing.TB, o Options) *Parser {
	t.Helper()
	p, err := NewParser(o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// decodeGenerally is Decode without the fast paths.
func decodeGenerally(d *Decoder, c *Chunk, out *Rows) error {
	none := func(_ *Decoder, i int) int { return i }
	if c.header == nil {
		return d.decode(c, out, none, (*Decoder).jsonRecord)
	}
	d.prepareCSV(c.header)
	return d.decode(c, out, none, (*Decoder).csvRecord)
}

// transcript reads an input, and returns a line for each good row, then for each skipped row, then for the error.
func transcript(p *Parser, source io.Reader, decode func(*Decoder, *Chunk, *Rows) error) string {
	var good, bad strings.Builder
	var chunk Chunk
	var rows Rows
	splitter, decoder := p.NewSplitter(source, "in"), p.NewDecoder()
	err := splitter.Next(&chunk)
	for ; err == nil; err = splitter.Next(&chunk) {
		err = decode(decoder, &chunk, &rows)
		for _, run := range rows.Runs {
			for row := run.From; row < run.To; row++ {
				good.WriteString(describeRow(p, &rows, run.Schema, row))
			}
		}
		for _, fault := range rows.Bad {
			fmt.Fprintln(&bad, "skip", fault)
		}
		if err != nil {
			break
		}
	}
	if !errors.Is(err, io.EOF) {
		fmt.Fprintln(&bad, "stop", err)
	}
	return good.String() + bad.String()
}

// describeRow returns a row's line, its schema if there are several, a minus if it is a deletion, and its values as JSON.
func describeRow(p *Parser, rows *Rows, schema, row int) string {
	part := &rows.Parts[schema]
	text := fmt.Appendf(nil, "%d:", part.Line(row))
	if len(p.targets) > 1 {
		text = append(text, " "+p.targets[schema].Name...)
	}
	if len(part.Deletes) > 0 && part.Deletes[row] {
		text = append(text, " -"...)
	}
	for i := range part.Batch.Columns {
		text = literal.AppendJSON(append(text, ' '), &part.Batch.Columns[i], row)
	}
	return string(text) + "\n"
}
