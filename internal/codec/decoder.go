package codec

import (
	"cmp"
	"errors"
	"strings"
)

// A Decoder turns chunks into rows, on one goroutine. It takes chunks from any of its parser's splitters, in any
// order. What it remembers from one chunk to the next changes its speed, never its results.
type Decoder struct {
	// Latest, if it is above 0, makes a row bad if its event time is later.
	Latest int64

	parser   *Parser
	builders []*builder

	// The chunk in hand.
	text  []byte // its records and their padding
	end   int    // of its records
	line  int    // of the next record
	arena arena
	out   *Rows
	dialect

	csv  csvState
	json jsonState
}

// NewDecoder returns a decoder for the chunks of p's splitters.
func (p *Parser) NewDecoder() *Decoder {
	d := &Decoder{parser: p}
	for i, t := range p.targets {
		d.builders = append(d.builders, newBuilder(t, i))
	}
	return d
}

// Decode replaces the contents of out with the rows of c. A bad row goes to out.Bad if its schema has SkipBad.
// Otherwise Decode stops there and returns it as an [*Error], and out holds the rows before it.
func (d *Decoder) Decode(c *Chunk, out *Rows) error {
	if c.header != nil {
		d.prepareCSV(c.header)
		return d.decode(c, out, (*Decoder).csvRun, (*Decoder).csvRecord)
	}
	d.prepareJSON()
	return d.decode(c, out, (*Decoder).jsonRuns, (*Decoder).jsonRecord)
}

// The two paths of a format. Each reads from offset i of the chunk in hand, and returns how far it got.
type (
	fastPath    func(d *Decoder, i int) (next int)               // any number of good rows
	generalPath func(d *Decoder, i int) (next int, fault *Error) // exactly one record
)

func (d *Decoder) decode(c *Chunk, out *Rows, fast fastPath, general generalPath) error {
	d.text, d.end, d.line, d.arena, d.out = c.buf, c.length, c.Line, arena{c.buf}, out
	d.dialect = c.dialect
	out.Parts, out.Runs, out.Bad = resize(out.Parts, len(d.builders)), out.Runs[:0], out.Bad[:0]
	for i, b := range d.builders {
		b.start(&out.Parts[i], d.Latest)
	}
	err := d.records(c, fast, general)
	for i, b := range d.builders {
		b.finish(&out.Parts[i], d.arena.bytes)
		if len(c.lines) > 0 {
			out.Parts[i].relocate(c)
		}
	}
	c.buf = d.arena.bytes[:len(c.buf)] // so that the chunk keeps any room that it gained
	return err
}

func (d *Decoder) records(c *Chunk, fast fastPath, general generalPath) error {
	if c.fault != nil {
		return d.reject(c, c.fault)
	}
	for i := 0; i < d.end; {
		if i = fast(d, i); i == d.end {
			break
		}
		if d.text[i] == '\n' {
			for ; d.text[i] == '\n'; i++ {
				d.line++
			}
			continue
		}
		next, fault := general(d, i)
		if fault != nil {
			fault.Record = cmp.Or(fault.Record, string(d.inUTF8(trimEnding(d.text[i:next]))))
			if err := d.reject(c, fault); err != nil {
				return err
			}
		}
		d.line += countLines(d.text[i:next])
		i = next
	}
	return nil
}

// reject deals with a bad row on the current line. It returns an error if decoding must stop.
func (d *Decoder) reject(c *Chunk, fault *Error) error {
	fault.File, fault.Line = c.File, c.lineOf(d.line)
	skip := d.parser.skipBad
	if len(d.builders) == 1 {
		fault.Schema = 0
	} else if fault.Schema >= 0 {
		skip = d.builders[fault.Schema].SkipBad
	}
	// A stray quote may have swallowed any number of rows, which must not pass for one bad row.
	if !skip || errors.Is(fault.Reason, errUnclosed) && strings.Contains(fault.Record, "\n") {
		return fault
	}
	d.out.Bad = append(d.out.Bad, fault)
	return nil
}

// route returns the builder of a row with the given `_stream`.
func (d *Decoder) route(stream cell) (*builder, *Error) {
	name := d.arena.text(d.arena.unquote(stream))
	schema, err := d.parser.route(d.inUTF8(name))
	if err != nil {
		return nil, &Error{Schema: -1, Column: streamKey, Reason: err, Value: clip(name)}
	}
	return d.builders[schema], nil
}

// storeRow fills the next row of b from one cell for each of its slots. The caller then commits or abandons it.
func (d *Decoder) storeRow(b *builder, cells []cell) *Error {
	b.reserve()
	for i, c := range cells {
		if err := d.store(b, &b.slots[i], c); err != nil {
			return &Error{Schema: b.schema, Column: b.slots[i].Name, Reason: err, Value: clip(d.inUTF8(d.arena.text(d.arena.unquote(c))))}
		}
	}
	return nil
}

// commit keeps the row that b is building, unless it has a fault, which it returns.
func (d *Decoder) commit(b *builder, fault *Error) *Error {
	if fault != nil {
		b.abandon()
		return fault
	}
	b.rows++
	d.out.add(b.schema, b.rows-1, b.rows, d.line)
	return nil
}

// commitRun keeps the rows that a fast path has added to b since it had from, which took a line each.
func (d *Decoder) commitRun(b *builder, from int) {
	if b.rows > from {
		d.out.add(b.schema, from, b.rows, d.line)
		d.line += b.rows - from
	}
}
