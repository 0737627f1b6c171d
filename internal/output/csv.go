package output

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/engine"
)

type csvWriter struct {
	buffer
	placements perQuery[*placement]
}

// NewCSV returns a Writer that prints one CSV document, whose header covers the columns of all the queries.
// A NULL is an empty cell, as is a column that the result's query lacks, and the empty string is "".
func NewCSV(to io.Writer, queries []Query) Writer {
	l := &layout{named: len(queries) > 1}
	for i := range queries {
		l.add(&queries[i])
	}
	w := &csvWriter{buffer: buffer{to: to}, placements: perQuery[*placement]{build: l.place}}
	for _, name := range l.header() {
		w.put(cell{[]byte(name), text})
	}
	w.endLine()
	return w
}

func (w *csvWriter) Write(results *engine.Results) {
	for i := range results.List {
		r := &results.List[i]
		(*w.placements.get(results, r.Query)).cells(results, r, w.put)
		w.endLine()
	}
}

func (w *csvWriter) Close() error { return w.Flush() }

func (w *csvWriter) put(c cell) {
	if c.kind == text {
		w.text = appendCSVText(w.text, c.text)
	} else {
		w.text = append(w.text, c.text...)
	}
	w.text = append(w.text, ',')
}

func (w *csvWriter) endLine() {
	w.text[len(w.text)-1] = '\n'
	w.spill()
}

// appendCSVText quotes text if a reader could take it for anything else. Semicolons and tabs count as
// separators, because in some locales a spreadsheet splits on them.
func appendCSVText(dst, text []byte) []byte {
	formula := isFormula(text)
	if !formula && len(text) > 0 && text[0] != ' ' && text[len(text)-1] != ' ' && !bytes.ContainsAny(text, "\",;\t\r\n") {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	if formula {
		dst = append(dst, '\'')
	}
	for _, b := range text {
		if b == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}

// isFormula reports whether a spreadsheet might run text. Quotes do not prevent that; a leading apostrophe does.
func isFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeft(text, " \t\r\n"))
	return strings.ContainsRune("=+-@＝＋－＠", first) // spreadsheets in East Asian locales take the wide forms too
}
