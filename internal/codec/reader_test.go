package codec

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// An example is an input and its transcript, in which an error need only begin as it is written here.
type example struct{ name, input, want string }

// check reads each example whole and a byte at a time, with and without the fast paths.
func check(t *testing.T, o Options, examples ...example) {
	t.Helper()
	p := newParser(t, o)
	for _, e := range examples {
		whole := func() io.Reader { return strings.NewReader(e.input) }
		got := transcript(p, whole(), (*Decoder).Decode)
		if !fits(got, e.want) {
			t.Errorf("%s:\n%swant:\n%s", e.name, got, e.want)
		}
		if general := transcript(p, whole(), decodeGenerally); general != got {
			t.Errorf("%s, by the general path:\n%swant:\n%s", e.name, general, got)
		}
		if slowly := transcript(p, iotest.OneByteReader(whole()), (*Decoder).Decode); slowly != got {
			t.Errorf("%s, a byte at a time:\n%swant:\n%s", e.name, slowly, got)
		}
	}
}

func fits(got, want string) bool {
	gotLines, wantLines := strings.Split(strings.TrimSpace(got), "\n"), strings.Split(strings.TrimSpace(want), "\n")
	if len(gotLines) != len(wantLines) {
		return false
	}
	for i, line := range wantLines {
		line = strings.TrimSpace(line)
		isError := strings.HasPrefix(line, "skip ") || strings.HasPrefix(line, "stop ")
		if gotLines[i] != line && (!isError || !strings.HasPrefix(gotLines[i], line)) {
			return false
		}
	}
	return true
}

func only(s *Schema) Options { return Options{Schemas: []*Schema{s}} }

func TestBadRows(t *testing.T) {
	const columns = "ts:timestamp n:int"
	check(t, only(schemaOf("s", columns)),
		example{"CSV", "ts,n\n1,1\n2,cheap\n3,3\n", `
			2: "1970-01-01T00:00:01Z" 1
			stop in:3: column n: not a number: "cheap"`},
		example{"JSON", `{"ts":1,"n":1}` + "\n" + `{"ts":2,"n":1.5}` + "\n" + `{"ts":3,"n":3}`, `
			1: "1970-01-01T00:00:01Z" 1
			stop in:2: column n: not a whole number: "1.5"`},
		example{"the message is one line", "ts,n\n1,\"a\nb\x1b[2J\"\n", `stop in:2: column n: not a number: "a\nb\x1b[2J"`},
		example{"the value is clipped", "ts,n\n1,x" + strings.Repeat("é", 500), `stop in:2: column n: not a number: "x` + strings.Repeat("é", 49) + `…"`},
	)
	check(t, only(schemaOf("s", columns, skipping)),
		example{"a skipped row leaves no NULL behind", "n,ts\nNA,never\n1,1\n2,\n3,NA\n\"1,234\",4\n", `
			3: "1970-01-01T00:00:01Z" 1
			skip in:2: column ts: not a timestamp
			skip in:4: column ts: the row has no timestamp
			skip in:5: column ts: the row has no timestamp: "NA"
			skip in:6: column n: the comma could mark decimals or thousands (set decimal:`},
		example{"no timestamp", `{"ts":1,"n":1}` + "\n" + `{"n":1}` + "\n" + `{"ts":null,"n":1}`, `
			1: "1970-01-01T00:00:01Z" 1
			skip in:2: column ts: the row has no timestamp
			skip in:3: column ts: the row has no timestamp`},
	)
}

func TestNulls(t *testing.T) {
	check(t, only(schemaOf("s", "f:double s:string j:json")),
		example{"CSV", "f,s,j\nNA,\"\",null\n\"\",,NA\n n/a ,NA,-\nNaN,-,\"\"\nNone,NULL,0\n", `
			2: null "" null
			3: null null null
			4: null "NA" null
			5: null "-" null
			6: null "NULL" 0`},
		example{"JSON", `{}` + "\n" + `{"f":null,"s":null,"j":null}` + "\n" + `{"f":"NA","s":"","j":"NA"}`, `
			1: null null null
			2: null null null
			3: null "" "NA"`},
	)
	check(t, only(schemaOf("s", "n:int s:string", func(s *Schema) { s.Nulls = []string{"NA", "-999"} })),
		example{"CSV", "n,s\n1,NB\n-999,NA\n-998,\"NA\"\n", "2: 1 \"NB\"\n3: null null\n4: -998 null"},
		example{"JSON", `{"n":1,"s":"NB"}` + "\n" + `{"n":-999,"s":"NA"}`, "1: 1 \"NB\"\n2: null null"},
	)
}

func TestColumnSettings(t *testing.T) {
	check(t, only(schemaOf("s", "size:int copy:string code:string day:timestamp", skipping, func(s *Schema) {
		s.Columns[0].From, s.Columns[1].From = "Trade Size", "Trade Size"
		s.Columns[2].MaxLength, s.Columns[3].Format = 2, "%Y%m%d"
	})),
		example{"CSV", "trade_size,code,day\n007,éé,20260304\n8,abc,20260304\n9,a,1\n", `
			2: 7 "007" "éé" "2026-03-04T00:00:00Z"
			skip in:3: column code: longer than the limit of 2 characters: "abc"
			skip in:4: column day: does not match the column's format: "1"`},
		example{"JSON", `{"day":20260304,"code":"a"}` + "\n" + `{"day":20260305,"code":"abc"}` + "\n" + `{"Trade Size":7}`, `
			1: null null "a" "2026-03-04T00:00:00Z"
			3: 7 "7" null null
			skip in:2: column code: longer than the limit`},
	)
	check(t, only(schemaOf("s", "f:double", func(s *Schema) { s.Decimal = ',' })),
		example{"CSV", "f\n\"1,234\"\n1.234\n1.5\n", "2: 1.234\n3: 1234\nstop in:4: column f: the separators do not fit the decimal setting"},
		example{"a JSON number keeps its point", `{"f":1.234}` + "\n" + `{"f":"1.234"}` + "\n" + `{"f":1.234}`, "1: 1.234\n2: 1234\n3: 1.234"},
	)
	wrong := schemaOf("s", "ts:timestamp", func(s *Schema) { s.Columns[0].Format = "%Q" })
	if _, err := NewParser(only(wrong)); err == nil || !strings.Contains(err.Error(), "column ts") {
		t.Errorf("a wrong format gave %v", err)
	}
}

func TestDeletions(t *testing.T) {
	check(t, only(schemaOf("r", "id:int tier:string", keyed(0), skipping)),
		example{"JSON", `{"id":1,"tier":"a"}` + "\n" + `{"_op":"-","id":1}` + "\n" + `{"_op":"-","id":"x"}` + "\n" +
			`{"_op":"+","id":2}` + "\n" + `{"_op":"delete","id":2}`, `
			1: 1 "a"
			2: - 1 null
			4: 2 null
			skip in:3: column id: not a number
			skip in:5: column _op: must be "+" or "-": "delete"`},
		example{"CSV", "_op,id,tier\n+,1,a\n,2,b\n-,1,\n-,2\n-\n+,3\n", `
			2: 1 "a"
			3: 2 "b"
			4: - 1 null
			5: - 2 null
			skip in:6: column id: the row ends before this column
			skip in:7: the row has only 2 of the header's 3 cells`},
		example{"only keys", "id,_op\n1,-\n2,+\n", "2: - 1 null\nskip in:3: column tier: not in the header"},
		example{"no key", "tier,_op\na,-\n", "stop in:1: column id: not in the header"},
	)
	check(t, only(schemaOf("s", "n:int")),
		example{"a stream", "n,_op\n1,+\n2,other\n3,-\n", "2: 1\n3: 2\nstop in:4: column _op: only a table's rows can be deleted"})
	check(t, only(schemaOf("s", "_op:string _stream:string")),
		example{"declared, they are data", "_op,_stream\n-,other\n", `2: "-" "other"`})

	timed := only(schemaOf("r", "ts:timestamp id:int", keyed(1)))
	check(t, timed, example{"a timed table", `{"id":1}`, "stop in:1: column ts: the row has no timestamp"})
	timed.Live = true
	check(t, timed, example{"live JSON", `{"id":1}`, "1: null 1"}, example{"live CSV", "id\n1", "2: null 1"})
}

func TestMixedInput(t *testing.T) {
	o := Options{Schemas: []*Schema{schemaOf("a", "n:int", skipping), schemaOf("b", "n:string m:int"), schemaOf("r", "k:int", keyed(0))}}
	check(t, o,
		example{"JSON", strings.Repeat(`{"n":1,"_stream":"a"}`+"\n"+`{"n":2,"_stream":"B"}`+"\n", 2) +
			`{"_stream":"r","k":3,"_op":"-"}` + "\n" + `{"n":"x","_stream":"a"}` + "\n" + `{"n":1}`, `
			1: a 1
			2: b "2" null
			3: a 1
			4: b "2" null
			5: r - 3
			skip in:6: column n: not a number
			stop in:7: column _stream: the row must name its stream or table`},
		example{"CSV", "n,m,_stream\n1,,a\nx,2,b\n3,,a\n4,,r\n", `
			2: a 1
			3: b "x" 2
			4: a 3
			stop in:5: column k: not in the header`},
		example{"an unknown name", `{"_stream":"c"}`, `stop in:1: column _stream: names no stream or table that this input feeds: "c"`},
		example{"no _stream heading", "n\n1\n", "stop in:1: column _stream: the row must name its stream or table"},
	)
	o.Default = o.Schemas[0]
	check(t, o,
		example{"a default, JSON", `{"n":1}` + "\n" + `{"n":2,"_stream":"b"}` + "\n" + `{"n":3}`, "1: a 1\n2: b \"2\" null\n3: a 3"},
		example{"a default, CSV", "n\n1\n", "2: a 1"},
	)
	check(t, only(schemaOf("a", "n:int")),
		example{"another stream's row", "n,_stream\n1,a\n2,b\n", "2: 1\nstop in:3: column _stream: names no stream"})
}
