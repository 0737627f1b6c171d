package infer_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/infer"
)

// declare returns the declaration of some files on one line, having checked that it loads and reads all their rows.
func declare(t *testing.T, settings infer.Settings, files ...string) string {
	t.Helper()
	sample := infer.New(settings)
	for _, text := range files {
		if malformed, err := sample.Read(strings.NewReader(text), "s"); malformed != nil || err != nil {
			t.Fatal(malformed, err)
		}
	}
	d := sample.Declare("s")
	d.GuessTime()
	rules, problems := catalog.Parse("s.yaml", []byte(d.YAML()), t.TempDir())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	parser, err := codec.NewParser(codec.Options{Schemas: []*codec.Schema{rules.Sources[0].Schema}})
	if err != nil {
		t.Fatal(err)
	}
	read := 0
	for _, text := range files {
		for reader := parser.NewReader(strings.NewReader(text), "s"); ; {
			rows, err := reader.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%v\n%s", err, d.YAML())
			}
			read += rows.Len()
		}
	}
	if read != sample.Rows() {
		t.Errorf("%d of %d rows were read", read, sample.Rows())
	}
	var lines []string
	_, body, _ := strings.Cut(d.YAML(), "columns:\n")
	for line := range strings.Lines(body) {
		line, _, _ = strings.Cut(line, " # ")
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "; ")
}

func TestDeclarations(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"scalars", "a,b,c,d,e\n1,1,yes,x,\n-2,2.0,NO,3,\n", "a: int; b: double; c: bool; d: string; e: string"},
		{"codes", "zip,id,land,n\n01234,12345678901234567890,NO,1\n99999,1,NO,2\n", "zip: string; id: string; land: string; n: int"},
		{"NA as missing", "n,w\n1,NA\nNA,x\n", "n: int; w: string; nulls: [NA]"},
		{"NA as a country", "n,w\n1,NA\n2,ZA\n", "n: int; w: string"},
		{"decimal commas", "a;b;c\n12,5;1,234;1.234\n", `a: double; b: double; c: int; decimal: ","`},
		{"thousands", "a;b\n1,234.50;1,234\n", `a: double; b: int; decimal: "."`},
		{"either", "a;b\n1,234;7\n", "a: string; b: int"},
		{"day first", "d,n\n03/04/2026 05:06,1\n23/04/2026 05:06,2\n", `d: {type: timestamp, format: "%d/%m/%Y %H:%M"}; n: int; time: d`},
		{"month first", "d,n\n3/4/2026,1\n3/24/2026,2\n", `d: {type: timestamp, format: "%m/%d/%Y"}; n: int; time: d`},
		{"either first", "d,n\n03/04/2026,1\n", "d: string; n: int"},
		{"Unix times", "bytes,created_at,time\n1700000000,1700000000000,12\n", "bytes: int; created_at: timestamp; time: int; time: created_at"},
		{"dates and numbers", "a,n\n2026-03-04,1\n7,2\n", "a: string; n: int"},
		{"the time is in order", "a,b\n2026-01-02,2026-01-01\n2026-01-01,2026-01-02\n", "a: timestamp; b: timestamp; time: b"},
		{"or nearly", "a,n\n2026-01-03,1\n2026-01-01,2\n", "a: timestamp; n: int; time: a; lateness: 2d"},
		{"and in every row", "a,n\n2026-01-03,1\n,2\n", "a: timestamp; n: int"},
		{"names", "Trade Size,Price (€),a,A,,null,#\n1,2,3,4,5,6,7\n",
			`trade_size: int; price: {type: int, from: "Price (€)"}; a: int; A_2: {type: int, from: A}; "null": int; column6: {type: int, from: "#"}`},
		{"a repeated heading", "a,b,a\n1,2,3\n", "b: int"},
		{"no header", "5,x\n7,y\n", "column1: int; column2: string; header: false"},
		{"paths", `{"a":{"b":1,"c":{"d":true}}}` + "\n" + `{"a":null,"e":1.5}`, "a.b: int; a.c.d: bool; e: double"},
		{"arrays", `{"a":[1,2.5],"b":["x"],"c":[{"x":1}],"d":[]}`, `a: "double[]"; b: "string[]"; c: json; d: "string[]"`},
		{"JSON strings", `{"a":"12","b":"12","c":"true"}` + "\n" + `{"b":3}`, "a: string; b: int; c: string"},
		{"changing shapes", `{"a":{"x":1},"b":[1],"c":{},"d":1}` + "\n" + `{"a":"x","b":2,"d":true}`, "a: json; b: json; c: json; d: string"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := declare(t, infer.Settings{}, c.input); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestSettingsSettleWhatTheRowsLeaveOpen(t *testing.T) {
	settings := infer.Settings{Times: []string{"absent", "Sold On", "n"}, TimeFormat: "%m/%d/%Y", Decimal: ','}
	got := declare(t, settings, "n;Sold On;x\n1;03/04/2026;1,234\n")
	if want := `n: int; sold_on: {type: timestamp, format: "%m/%d/%Y"}; x: double; time: sold_on; decimal: ","`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFilesShareTypesAndNotLateness(t *testing.T) {
	got := declare(t, infer.Settings{Times: []string{"k"}}, "k,n\n50,1\n", "n,k\n1.5,10\n2,7\n")
	if want := "k: timestamp; n: double; time: k; lateness: 3s"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestKeysAreBounded(t *testing.T) {
	var nested, flat strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&nested, `{"by_user":{"u%d":1}}`+"\n", i)
		fmt.Fprintf(&flat, `{"u%d":1}`+"\n", i)
	}
	if got := declare(t, infer.Settings{}, nested.String()); got != "by_user: json" {
		t.Errorf("got %.100s", got)
	}
	if _, err := infer.New(infer.Settings{}).Read(strings.NewReader(flat.String()), "s"); err == nil || !strings.Contains(err.Error(), "10000") {
		t.Errorf("got %v", err)
	}
}

func TestStreamName(t *testing.T) {
	for path, want := range map[string]string{
		"data/trades.csv.gz": "trades", "Sales Q1.CSV": "sales_q1", "a.b.ndjson": "a_b", "log.gz": "log", "-": "stdin", ".csv": "input",
	} {
		if got := infer.StreamName(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
