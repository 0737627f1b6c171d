package codec

// Clear empties c, for [Chunk.AddLine]. Its lines count from 1.
func (c *Chunk) Clear() { *c = Chunk{Line: 1, buf: c.buf[:0], lines: c.lines[:0]} }

// AddLine adds a record of JSON that has no newline in it. It is for records that come apart, and need no splitter.
func (c *Chunk) AddLine(record []byte) {
	c.buf = append(append(c.buf[:c.length], record...), '\n')
	c.length = len(c.buf)
	c.buf = append(c.buf, make([]byte, padding)...)
}
