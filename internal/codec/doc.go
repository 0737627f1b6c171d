// Package codec turns CSV and JSON into batches of columns, guided by the schemas of the streams and tables they feed.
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
// The form of an input is told from its content, in sniff.go. Forms that the decoder does not read itself (UTF-16,
// lines that end in a carriage return, JSON that is not one object to a line) pass through a filter that rewrites them,
// so that clean input pays nothing for them.
package codec
