package codec

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"
)

func FuzzCSV(f *testing.F) {
	for i, seed := range []string{
		"1,2.5,x\n", "1;2,5;x\n", "1\t\t\"x\ty\"\r\n", "1|2|Zo\xeb\n",
		"\"a\"\"\",\"b\nc\",\r\n,,\n", "sep=;\nPrices;;\n\nC; B ;A\nx;1.234,5;7\n", "a\tb\tc\r1\t2\t3\r", "\xff\xfea\x00\n\x001\x00",
		"1, \"2\" ,5\" disk\n\"open", "```csv\na,b,c\n1,2,3\n```\n", "", "", "2026-03-04,-0,NA\n007,1e3,é\n",
	} {
		f.Add([]byte(seed), uint8(i))
	}
	parsers := []*Parser{
		newParser(f, only(schemaOf("s", "a:int b:double c:string", skipping))),
		newParser(f, Options{Schemas: []*Schema{schemaOf("s", "a:timestamp c:string[]", skipping)}, Limits: Limits{Row: 40}}),
		newParser(f, only(schemaOf("s", "a:int b:double c:string", skipping, headless))),
	}
	f.Fuzz(func(t *testing.T, body []byte, choice uint8) {
		separator, p := separators[choice%4], parsers[int(choice/4)%len(parsers)]
		checkAgainstEncodingCSV(t, body, separator)
		headed := append([]byte{'a', separator, 'b', separator, 'c', '\n'}, body...)
		checkPathsAgree(t, p, headed)
		checkEncodingsAgree(t, parsers[0], headed)
		checkPathsAgree(t, p, body)
		checkNamesAgree(t, body)
	})
}

func FuzzJSON(f *testing.F) {
	for i, seed := range []string{
		lines(`{"7":"a\u00e9","n":1}`, `{"7":[1, {"a":null}],"n":-20}`, `{"7":"\ud83d\ude00","n":3.0}`),
		lines(`{"_stream":"r","n":1,"_op":"-"}`, `{"_stream":"s","ts":1,"s":"NA"}`, `{"_stream":"r","n":2,"_op":"+"}`),
		lines(`{"at":1,"f":2.5,"o":{"n":1}}`, `{"at":"2026-03-04T05:06:07Z","f":1e3,"o":null}`, `{"at":2,"f":0.1,"o":{"n":2}}`),
		lines(`{`, `  "7": [1, 2],`, `  "s": "} \" ]"`, `},`, `{"7": true}`),
		`{"7":1 2},{"7":tr ue}{"n":1}`,
		lines(`// a note`, ``, `{"n":NaN}`, `{"n":1}`, `[`, `{"n":-Infinity}]`),
	} {
		f.Add([]byte(seed), uint8(i))
	}
	parsers := variedParsers(f)
	f.Fuzz(func(t *testing.T, body []byte, choice uint8) {
		p, array := parsers[int(choice)%len(parsers)], slices.Concat([]byte("[{},"), body, []byte("]"))
		checkAgainstEncodingJSON(t, body)
		checkDocumentAgainstEncodingJSON(t, array)
		checkPathsAgree(t, p, body)
		checkPathsAgree(t, p, array)
	})
}

func headless(s *Schema) { s.NoHeader = true }

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

// checkEncodingsAgree requires the same rows and faults from text in UTF-16 and with carriage returns for newlines.
func checkEncodingsAgree(t *testing.T, p *Parser, input []byte) {
	t.Helper()
	if !utf8.Valid(input) {
		return
	}
	forms := []string{inUTF16(string(input), binary.BigEndian)}
	if bytes.IndexByte(input, '\r') < 0 {
		forms = append(forms, strings.ReplaceAll(string(input), "\n", "\r"))
	}
	want := transcript(p, bytes.NewReader(input), (*Decoder).Decode)
	for _, form := range forms {
		if got := transcript(p, strings.NewReader(form), (*Decoder).Decode); got != want {
			t.Fatalf("%q:\n%swant:\n%s", form, got, want)
		}
	}
}

// checkNamesAgree requires that the header which is guessed does not depend on how the bytes arrive.
func checkNamesAgree(t *testing.T, input []byte) {
	t.Helper()
	want := fmt.Sprint(ReadNames(bytes.NewReader(input), "in", 0, Limits{}))
	if got := fmt.Sprint(ReadNames(iotest.HalfReader(bytes.NewReader(input)), "in", 0, Limits{})); got != want {
		t.Fatalf("%q:\n got %s\nwant %s", input, got, want)
	}
}

// checkDocumentAgainstEncodingJSON requires that a valid array of objects has no fault, and that an input with no
// fault is the objects that encoding/json finds in it. Only the commas and brackets between them may be amiss.
func checkDocumentAgainstEncodingJSON(t *testing.T, input []byte) {
	t.Helper()
	if !utf8.Valid(input) {
		return
	}
	var ndjson bytes.Buffer
	valid := true
	for rest := input; valid; {
		if rest = bytes.TrimLeft(rest, " \t\r\n,[]"); len(rest) == 0 {
			break
		}
		var object json.RawMessage
		valid = rest[0] == '{' && json.NewDecoder(bytes.NewReader(rest)).Decode(&object) == nil && json.Compact(&ndjson, object) == nil
		ndjson.WriteByte('\n')
		rest = rest[len(object):]
	}
	p := newParser(t, Options{Schemas: []*Schema{TextSchema("s", []string{"7"})}, Limits: Limits{Depth: 10_000}})
	got, err := valuesOf(p, input)
	want, wantErr := valuesOf(p, ndjson.Bytes())
	var objects []map[string]json.RawMessage
	switch {
	case err == nil && (!valid || got != want):
		t.Fatalf("%q (valid: %v):\n%swant:\n%s", input, valid, got, want)
	case err != nil && valid && wantErr == nil && json.Unmarshal(input, &objects) == nil:
		t.Fatalf("%q: %v", input, err)
	}
}

// valuesOf describes an input's rows, without their lines.
func valuesOf(p *Parser, input []byte) (values string, _ error) {
	for r := p.NewReader(bytes.NewReader(input), "in"); ; {
		rows, err := r.Next()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, err
		}
		for row := range rows.Len() {
			_, text, _ := strings.Cut(describeRow(p, rows, 0, row), ":")
			values += text
		}
	}
}
