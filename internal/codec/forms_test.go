package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// TestEveryFormGivesTheSameRows crosses the ways to lay out rows with the ways to save text.
func TestEveryFormGivesTheSameRows(t *testing.T) {
	const want = ` "2026-03-14T05:06:00Z" 1234.5 "Zoë, €5" true` + "\n" + ` "2026-03-15T00:00:00Z" null "a\nb" false` + "\n"
	const (
		header = "ts,unit_price,name,ok\n"
		rows   = "2026-03-14T05:06:00Z,1234.5,\"Zoë, €5\",true\n2026-03-15,,\"a\nb\",false\n"
		first  = `{"ts":"2026-03-14T05:06:00Z","unit_price":1234.5,"name":"Zoë, €5","ok":true}`
		second = `{"ts":"2026-03-15","name":"a\nb","ok":false}`
	)
	pretty := strings.NewReplacer(`{`, "{\n  ", `,"`, ",\n  \"", `":`, `": `, `}`, "\n}").Replace
	layouts := map[string]string{
		"CSV":                  header + rows,
		"blank rows":           "\n,,,\n" + header + " \n,,,\n" + rows + "\n\n",
		"titles":               "Prices, March\nSource:,Acme\n\n" + header + rows,
		"two rows of headings": "When,What,,\n" + header + rows,
		"a code fence":         "```csv\n" + header + rows + "```\n",
		"semicolons":           "Name; Unit Price ;TS;OK;\nZoë, €5;1.234,50;14.3.2026 05:06;Yes;\n\"a\nb\";N/A;15.03.2026;NO;\n",
		"a sep line":           "sep=|\nts|unit_price|name|ok\n2026/03/14 05:06|1,234.50|Zoë, €5|t\nMarch 15, 2026|-|\"a\nb\"|F\n",
		"tabs":                 "ts\tx\tunit_price\tname\tok\n1773464760000\ta,b;c\t+1.2345e3\tZoë, €5\t1\n1773532800\t\tNaN\t\"a\nb\"\t0\n",
		"NDJSON":               lines(first, second, ""),
		"objects on one line":  first + " " + second,
		"objects with commas":  lines(first+",", second+","),
		"pretty objects":       pretty(lines(first, second, "")),
		"an array":             "[" + first + "," + second + "]",
		"a pretty array":       pretty(lines("[", first+",", second, "]", "")),
		"arrays, one to a row": lines("["+first+"]", "[]", "["+second+"]"),
	}
	ends := func(end string) func(string) string { return strings.NewReplacer("\n", end).Replace }
	savings := map[string]func(string) string{
		"as it is":         ends("\n"),
		"CRLF":             ends("\r\n"),
		"CR":               ends("\r"),
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"BOM":              func(s string) string { return byteOrderMark + s },
		"Windows-1252":     strings.NewReplacer("ë", "\xeb", "€", "\x80").Replace,
		"UTF-16":           func(s string) string { return inUTF16(ends("\r\n")(s), binary.LittleEndian) },
		"UTF-16, no mark":  func(s string) string { return inUTF16(s, binary.BigEndian)[2:] },
		"gzip of UTF-16":   func(s string) string { return gzipped(t, inUTF16(s, binary.BigEndian)) },
	}
	p := newParser(t, only(schemaOf("s", "ts:timestamp unit_price:double name:string ok:bool")))
	for layout, text := range layouts {
		for saving, save := range savings {
			input := []byte(save(text))
			if got, err := valuesOf(p, input); got != want || err != nil {
				t.Errorf("%s, %s: %v\n%s", layout, saving, err, got)
			}
			checkPathsAgree(t, p, input)
		}
	}
}

func TestEncodings(t *testing.T) {
	check(t, only(schemaOf("s", "s:string", skipping)),
		example{"beyond 16 bits", inUTF16("s\n😀", binary.LittleEndian), `2: "😀"`},
		example{"half a pair", "s\x00\n\x00\x3d\xd8\n\x00a\x00", "3: \"a\"\nskip in:2: column s: not valid UTF-8"},
		example{"half a unit", "s\x00\n\x00a\x00\n\x00b", "2: \"a\"\nstop in: the UTF-16 text ends in the middle of a character"},
		example{"Cyrillic is not Windows-1252", "s\n\xcc\xee\xf1\xea\xe2\xe0\n", "skip in:2: column s: not valid UTF-8 (save the file as UTF-8)"},
		example{"nor is damaged UTF-8", "s\nééé\xc3\n", "skip in:2: column s: not valid UTF-8"},
		example{"nor anything after a mark", byteOrderMark + "s\nZo\xeb\n", "skip in:2: column s: not valid UTF-8"},
	)
}

func TestHeaders(t *testing.T) {
	check(t, only(schemaOf("s", "a:int b:int c:string", skipping)),
		example{"a heading in brackets is no array", "[x],a,b,c\n0,1,2,z\n", `2: 1 2 "z"`},
		example{"a title in braces is no object", "Report\n{draft}\na,b,c\n1,2,z\n", `4: 1 2 "z"`},
		example{"LF in a heading, and CR between rows", "a,b,c,\"x\ny\"\r1,2,z,\r", `3: 1 2 "z"`},
		example{"CR in a heading, and LF between rows", "a;b;c;\"x\ry\"\n1;2;\"z\rz\";\n", `2: 1 2 "z\rz"`},
		example{"files end to end", "a,b,c\n1,2,x\n" + byteOrderMark + "a,b,c\n", "2: 1 2 \"x\"\nskip in:3: the header comes again"},
		example{"a sorted file", "1,2,x\na,b,c\n3,4,y\n", "stop in:1: this row stands above the header"},
		example{"none", "1,2,x\n3,4,y\n", "stop in:1: column a: not in the header, nor is any other (if there is no header, set header: false)"},
		example{"the nearest is blamed", "Prices\n\na;b;d\n", "stop in:3: column c: not in the header"},
	)
	check(t, only(schemaOf("s", "a:int b:double c:string", skipping, headless)),
		example{"commas", "1,2.5,x;y\n2,3\n", "1: 1 2.5 \"x;y\"\nskip in:2: the row has only 2 of the input's 3 cells"},
		example{"semicolons", "\n1;2,5;x,y\n", `2: 1 2.5 "x,y"`},
		example{"tabs", "1\t2,5\tx,y\textra\n", `1: 1 2.5 "x,y"`},
		example{"JSON has its keys", `{"c":"x","a":1}`, `1: 1 null "x"`},
	)
}

func TestDocuments(t *testing.T) {
	check(t, only(schemaOf("s", "n:int", skipping)),
		example{"empty", " [\n]\n", ""},
		example{"a row's line is where it begins", lines("[", "{", `"n": 1`, `}, {"n": "x"},`, "", `{"n": 3}]`), `
			2: 1
			6: 3
			skip in:4: column n: not a number`},
		example{"malformed where nobody reads", `[{"x": 1 2}, {"x": tr ue}, {"x": [1,]}, 7, {"n": 1}]`, `
			1: 1
			skip in:1: malformed JSON: expected a comma or a closing bracket: ` + "`" + `{"x":1 2}` + "`" + `
			skip in:1: malformed JSON: expected a value
			skip in:1: malformed JSON: expected a value
			skip in:1: expected a JSON object: "7"`},
		example{"cut between rows", lines("[", `{"n":1},`), "2: 1\nstop in:2: malformed JSON: it ends too soon: the array is never closed"},
		example{"cut in a row", lines("[", `{"n":1},`, `{"n":2`), "2: 1\nstop in:3: malformed JSON: it ends too soon"},
		example{"a lost brace hides no rows", lines("[", `{"n":1,`, `{"n":2}]`), "stop in:3: malformed JSON: an object begins where a key should"},
		example{"nor does a lost quote", lines("[", `{"n:1},`, `{"n":2}]`), "stop in:2: malformed JSON: a string is not closed"},
		example{"a first line cut short", lines(`{"n":1,`, `{"n":2}`), "2: 2\nskip in:1: malformed JSON: it ends too soon"},
		example{"text above NDJSON", lines("// exported", "", `1,"x":2}`, `{"n":2}`), `
			4: 2
			skip in:1: expected a JSON object: "// exported"
			skip in:3: expected a JSON object`},
		example{"text above an array", lines("// exported", "[", `{"n":2}`, "]"), "3: 2\nskip in:1: expected a JSON object"},
		example{"as Python writes them", lines(`{"n":NaN}`, `{"x":-Infinity}`), `
			skip in:1: malformed JSON: it has no NaN or Infinity (write null)
			skip in:2: malformed JSON: it has no NaN or Infinity (write null)`},
	)
}

func TestOtherFormsFlowAsTheyCome(t *testing.T) {
	for _, input := range []string{"Title\nn;x\n1;2\n", "n\r1\r", inUTF16("n\n1\n", binary.LittleEndian), `[{"n":1}`, "{\n\"n\": 1\n}"} {
		waiting := iotest.ErrReader(errors.New("would wait"))
		r := newParser(t, only(schemaOf("s", "n:int"))).NewReader(io.MultiReader(strings.NewReader(input), waiting), "in")
		if rows, err := r.Next(); err != nil || rows.Len() != 1 || r.splitter.ended != nil {
			t.Errorf("%q: read on with a whole row in hand: %v", input, err)
		}
	}
}

func TestSpreadsheetDates(t *testing.T) {
	serial := func(s *Schema) { s.Columns[0].Format, s.Columns[0].Zone = "excel", time.FixedZone("", 2*60*60) }
	check(t, only(schemaOf("s", "ts:timestamp n:int", skipping, serial)),
		example{"CSV", lines("ts;n", "46095;1", "46095,2125810185;2", "2026-03-14 02:00;3", "60;4", "1773464760;5"), `
			2: "2026-03-13T22:00:00Z" 1
			3: "2026-03-14T03:06:07Z" 2
			4: "2026-03-14T00:00:00Z" 3
			skip in:5: column ts: not a spreadsheet's date
			skip in:6: column ts: not a spreadsheet's date`},
		example{"JSON", lines(`{"ts":46095}`, `{"ts":46095.5}`), "1: \"2026-03-13T22:00:00Z\" null\n2: \"2026-03-14T10:00:00Z\" null"},
	)
}
