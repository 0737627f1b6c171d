package codec

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/literal"
)

func TestCSV(t *testing.T) {
	check(t, only(schemaOf("s", "unit_price:double name:string", skipping)),
		example{"empty", "", ""},
		example{"only blank lines", "\n \r\n,,\n", ""},
		example{"only a header", "unit_price,name", ""},
		example{"headings in any order and spelling", "\xef\xbb\xbf\"Name\",extra, Unit Price \r\na,x,1.5\r\n", `2: 1.5 "a"`},
		example{"a space after each separator", "unit_price, name\n1, a\n2,  b\n3, \n", "2: 1 \"a\"\n3: 2 \" b\"\n4: 3 null"},
		example{"an exact heading wins", "NAME,name,unit_price\na,b,1\n", `2: 1 "b"`},
		example{"quotes", "unit_price,name\n\"1,234.50\",\"say \"\"hi\"\",\r\ntwice\"\n2,5\" disk\n3, \"a,b\" \n4, é \n", `
			2: 1234.5 "say \"hi\",\ntwice"
			4: 2 "5\" disk"
			5: 3 "a,b"
			6: 4 " é "`},
		example{"blank rows and trailing separators", "\nunit_price,name,\n\n1,a,\n,,\n , ,\n2,b\n3,c,,,\r\r\n", `
			4: 1 "a"
			7: 2 "b"
			8: 3 "c"`},
		example{"malformed rows", "unit_price,name\n1\n12,5,a\n2,\"a\"b\n3,Zo\x81\n4,a\rb\n5,e\n6,\"open", `
			7: 5 "e"
			skip in:2: the row has only 1 of the header's 2 cells: "1"
			skip in:3: the row has 3 cells and the header 2 (a value with a comma needs quotes): "12,5,a"
			skip in:4: text follows a closing quote
			skip in:5: column name: not valid UTF-8 (save the file as UTF-8): "Zo\x81"
			skip in:6: a carriage return in a cell
			skip in:8: a quoted cell is never closed`},
		example{"a stray quote hides no rows", "unit_price,name\n1,a\n2,\"b\n3,c\n4,d\n", `
			2: 1 "a"
			stop in:3: a quoted cell is never closed`},
		example{"a missing column", "cost,name\n", `stop in:1: column unit_price: not in the header (if it has another name there, set from): "cost,name"`},
		example{"a repeated column", "name,unit_price,name\n", "stop in:1: column name: in the header more than once"},
	)
	check(t, only(schemaOf("s", "ok:bool wait:interval tags:int[] detail:json")),
		example{"other types", "ok,wait,tags,detail\nYes,1h30m,\"[1, null]\",\"{\"\"a\"\": [1, \"\" \"\"]}\"\nf,1.5,[],x\n", `
			2: true 5400 [1,null] {"a":[1," "]}
			stop in:3: column detail: malformed JSON`})
}

// checkAgainstEncodingCSV requires that whatever encoding/csv reads as rows of three cells is read alike.
func checkAgainstEncodingCSV(t *testing.T, body []byte, separator byte) {
	t.Helper()
	input := append([]byte{'a', separator, 'b', separator, 'c', '\n'}, body...)
	if !utf8.Valid(body) || bytes.Contains(bytes.ReplaceAll(body, []byte("\r\n"), nil), []byte("\r")) {
		return
	}
	standard := csv.NewReader(bytes.NewReader(input))
	standard.Comma = rune(separator)
	records, err := standard.ReadAll()
	if err != nil {
		return
	}
	// encoding/csv tells neither an empty cell from "" nor a row of them from a blank one.
	var want, got []string
	for _, record := range records[1:] {
		if strings.TrimSpace(strings.Join(record, "")) != "" {
			want = append(want, fmt.Sprintf("%q", record))
		}
	}
	for _, record := range readText(t, input, "a", "b", "c") {
		if strings.TrimSpace(strings.Join(record, "")) != "" {
			got = append(got, fmt.Sprintf("%q", record))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q:\n got %s\nwant %s", body, got, want)
	}
}

// readText returns the named columns of every row as text.
func readText(t *testing.T, input []byte, names ...string) (records [][]string) {
	t.Helper()
	r := newParser(t, only(TextSchema("s", names))).NewReader(bytes.NewReader(input), "in")
	rows, err := r.Next()
	for ; err == nil; rows, err = r.Next() {
		for row := range rows.Len() {
			var record []string
			for i := range names {
				record = append(record, string(literal.AppendText(nil, &rows.Parts[0].Batch.Columns[i], row)))
			}
			records = append(records, record)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("%q: %v", input, err)
	}
	return records
}

func TestCSVAgreesWithEncodingCSV(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var body bytes.Buffer
		w := csv.NewWriter(&body)
		w.Comma, w.UseCRLF = rune(separators[seed/2%4]), seed%2 == 0
		for range 4000 { // several chunks
			record := make([]string, 3)
			for i := range record {
				for range rng.IntN(5) {
					record[i] += pick(rng, "a", "longer text", "é", `"`, ",", ";", "\t", "|", "\n", " ", `\`, "7")
				}
			}
			if err := w.Write(record); err != nil {
				t.Fatal(err)
			}
		}
		w.Flush()
		checkAgainstEncodingCSV(t, body.Bytes(), byte(w.Comma))
	}
}
