package codec

import "io"

// A Reader splits and decodes an input on one goroutine.
type Reader struct {
	*Decoder
	splitter Splitter
	chunk    Chunk
	rows     Rows
	err      error
}

// NewReader returns a reader that has read nothing yet. The file's name is for messages.
func (p *Parser) NewReader(source io.Reader, file string) *Reader {
	r := &Reader{Decoder: p.NewDecoder()}
	r.Reset(source, file)
	return r
}

// Reset starts r on another input. It keeps its memory and the layouts it has learned, which pays for small inputs.
func (r *Reader) Reset(source io.Reader, file string) {
	spare := r.splitter.pending[:0]
	r.splitter, r.err = *r.parser.NewSplitter(source, file), nil
	r.splitter.pending = spare
}

// Next returns some more rows, good or skipped, which are valid until the next call. It returns io.EOF at the end.
// Any other error is an [*Error], comes after all the rows before it, and is final.
func (r *Reader) Next() (*Rows, error) {
	for r.err == nil {
		if r.err = r.splitter.Next(&r.chunk); r.err != nil {
			break
		}
		if r.err = r.Decode(&r.chunk, &r.rows); len(r.rows.Runs) > 0 || len(r.rows.Bad) > 0 {
			return &r.rows, nil
		}
	}
	return nil, r.err
}
