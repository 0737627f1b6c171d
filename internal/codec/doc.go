// Package codec turns CSV and NDJSON into batches of columns, guided by the schemas of the streams and tables they feed.
//
// Reading has two stages, so that the costly one can run on many goroutines; the package starts none itself.
// A [Splitter] cuts one input into chunks of whole records, and a [Decoder] turns any chunk into [Rows]:
//
//	parser, err := codec.NewParser(codec.Options{Schemas: schemas})
//	splitter := parser.NewSplitter(file, name)   // one for each input
//	decoder := parser.NewDecoder()               // one for each goroutine
//	err = splitter.Next(&chunk)                  // until io.EOF
//	err = decoder.Decode(&chunk, &rows)
//
// A [Reader] does both in turn. Chunks and Rows are reused, and strings are not copied out of their chunk, so clean
// input costs no allocation.
//
// Each format has a general path, which cuts one record into cells, stores them, and alone decides that a row is bad.
// In front of it stands a fast path, which reads runs of ordinary rows and gives up on anything else.
//
// The format is told from the content, as is gzip or zstd compression. Input of any other form is refused in sniff.go.
package codec
