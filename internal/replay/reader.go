package replay

import (
	"context"
	"io"

	"github.com/eddyq/eddyq/internal/codec"
)

// A block is one chunk of a file, and its rows.
type block struct {
	parser  *codec.Parser
	chunk   codec.Chunk
	rows    codec.Rows
	err     error // what follows the rows: io.EOF, a fault, or nil for another block
	read    int64 // how much of the file had been read when the chunk was cut
	decoded chan struct{}
}

// decoders are one goroutine's.
type decoders map[*codec.Parser]*codec.Decoder

func (d decoders) decode(b *block) {
	if b.err != nil {
		b.rows = codec.Rows{}
		return
	}
	if d[b.parser] == nil {
		d[b.parser] = b.parser.NewDecoder()
	}
	b.err = d[b.parser].Decode(&b.chunk, &b.rows)
}

// A pool is the workers that decode the blocks of all files.
type pool struct {
	jobs  chan *block // nil if there are no workers
	depth int         // the most blocks that one file may have in flight
	own   decoders    // for the goroutine that runs the replay
}

func newPool(ctx context.Context, workers int) *pool {
	p := &pool{depth: 2*max(workers, 1) + 4, own: decoders{}}
	if workers > 1 {
		p.jobs = make(chan *block, p.depth)
		for range workers {
			go p.work(ctx)
		}
	}
	return p
}

func (p *pool) work(ctx context.Context) {
	for own := (decoders{}); ; {
		select {
		case b := <-p.jobs:
			own.decode(b)
			b.decoded <- struct{}{}
		case <-ctx.Done():
			return
		}
	}
}

// A reader gives a file's blocks in order. It works on its caller's goroutine, with one block, until readAhead.
//
// From then on a fixed number of blocks go round: from free to a goroutine that fills them with chunks, to ready
// and at once to a worker, to the caller, and back. So a slow caller stops the reading, and nothing else is queued.
type reader struct {
	parser      *codec.Parser
	splitter    *codec.Splitter
	input       counter
	held        *block      // the caller's
	free, ready chan *block // in free, nil stands for a block not yet allocated
}

type counter struct {
	io.Reader
	read int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read += int64(n)
	return n, err
}

func newReader(parser *codec.Parser, input io.Reader, name string) *reader {
	r := &reader{parser: parser, input: counter{Reader: input}}
	r.splitter = parser.NewSplitter(&r.input, name)
	return r
}

// split fills b, or a new block if b is nil, with the next chunk.
func (r *reader) split(b *block) *block {
	if b == nil {
		b = &block{parser: r.parser, decoded: make(chan struct{}, 1)}
	}
	b.err = r.splitter.Next(&b.chunk)
	b.read = r.input.read
	return b
}

func (r *reader) readAhead(ctx context.Context, p *pool) {
	r.free, r.ready = make(chan *block, p.depth), make(chan *block, p.depth)
	for range p.depth - 1 { // and the one that the caller holds
		r.free <- nil
	}
	go func() {
		for more := true; more; {
			var b *block
			select {
			case b = <-r.free:
			case <-ctx.Done():
				return
			}
			b = r.split(b)
			more = b.err == nil
			r.ready <- b
			if p.jobs != nil {
				select {
				case p.jobs <- b:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
}

// A receiver takes the next of a file's blocks from a channel, doing what there is to do while it waits.
type receiver func(<-chan *block) (*block, error)

// next returns the next block. It reuses the one before, unless told to keep that as it is.
func (r *reader) next(ctx context.Context, p *pool, keep bool, receive receiver) (*block, error) {
	// Reading ahead starts with the second block, since of many files to merge, most only wait their turn.
	if r.ready == nil && r.held != nil && p.jobs != nil {
		r.readAhead(ctx, p)
	}
	if keep {
		r.held = nil
	}
	if r.ready == nil {
		r.held = r.split(r.held)
		p.own.decode(r.held)
		return r.held, ctx.Err()
	}
	r.free <- r.held
	b, err := receive(r.ready)
	if r.held = b; err != nil {
		return nil, err
	}
	if p.jobs == nil {
		p.own.decode(b)
		return b, ctx.Err()
	}
	select {
	case <-b.decoded:
	case <-ctx.Done():
	}
	return b, ctx.Err()
}
