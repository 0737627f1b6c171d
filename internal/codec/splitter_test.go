package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return packed.String()
}

func TestCompression(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	cut := gzipped(t, "n\n1\n23")
	check(t, only(schemaOf("s", "n:int")),
		example{"gzip", gzipped(t, "n\n1\n") + gzipped(t, "2"), "2: 1\n3: 2"},
		example{"zstd", string(encoder.EncodeAll([]byte(`{"n":1}`), nil)), "1: 1"},
		example{"zstd after a frame to skip", "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + string(encoder.EncodeAll([]byte("n\n1"), nil)), "2: 1"},
		example{"a huge zstd window", zstdMagic + "\x00\x98\x01\x00\x00", "stop in: the zstd window is larger than the limit of 128 MiB"},
		example{"empty", gzipped(t, ""), ""},
		example{"a row that may be cut short is not read", cut[:len(cut)-4], "2: 1\nstop in: the gzip data is damaged or cut short"},
		example{"only a magic number", gzipMagic, "stop in: the gzip data is damaged or cut short"},
	)
}

func TestForeignFormsAreRefused(t *testing.T) {
	const refused = "stop in:1: cannot read this input: "
	check(t, only(schemaOf("s", "a:string b:string", skipping)),
		example{"a workbook", "PK\x03\x04\x14\x00", refused + "it is a zip archive or a workbook"},
		example{"Parquet", "PAR1\x15\x04", refused + "it is Parquet"},
		example{"xz", "\xfd7zXZ\x00\x00", refused + "it is compressed with xz or bzip2"},
		example{"UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", refused + "it is UTF-32"},
		example{"a program", "\x7fELF\x02\x01\x01\x00", refused + "it is not text"},
	)
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("x", 30)
	check(t, Options{Schemas: []*Schema{schemaOf("s", "s:string", skipping)}, Limits: Limits{Row: 20, Depth: 3}},
		example{"JSON rows", lines(`{"s":"`+long+`"}`, `{"s":"`+long[:12]+`"}`+"\r", `{"s":"`+long[:13]+`"}`, `{"s":"a"}`), `
			2: "xxxxxxxxxxxx"
			4: "a"
			skip in:1: the row is longer than the limit of 20 bytes
			skip in:3: the row is longer than the limit of 20 bytes`},
		example{"CSV rows", lines("s", `"`+long, `inside"`, "after", long), `
			4: "after"
			skip in:2: the row is longer than the limit
			skip in:5: the row is longer than the limit`},
		example{"a header", long + "\x00\n", "stop in:1: the row is longer than the limit"},
		example{"depth", lines(`{"x":[[1]]}`, `{"x":[[[1]]]}`), "1: null\nskip in:2: JSON is nested deeper than the limit of 3 (json_depth)"},
		example{"an array", lines("[", `{"s":"`+long+`"},`, `{"x":[[[1]]]},`, `{"s":      "`+long[:12]+`"}]`), `
			4: "xxxxxxxxxxxx"
			skip in:2: the row is longer than the limit of 20 bytes (row_size)
			skip in:3: JSON is nested deeper than the limit of 3`},
	)
	p := newParser(t, Options{Schemas: []*Schema{schemaOf("s", "s:string")}, Limits: Limits{Input: 1 << 20}})
	_, err := drain(p.NewReader(strings.NewReader(gzipped(t, strings.Repeat("\n", 2<<20))), "in"))
	if !errors.Is(err, ErrInputSize) {
		t.Errorf("an input past the limit gave %v", err)
	}
}

func TestBombsAreRefusedBeforeTheirRowsAreRead(t *testing.T) {
	const limit = 16 << 20
	p := newParser(t, Options{Schemas: []*Schema{schemaOf("s", "s:string")}, Limits: Limits{Input: limit}})
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	rng, noise := rand.New(rand.NewPCG(1, 1)), []byte("s\n")
	for range 40_000 { // which hardly shrinks
		noise = fmt.Appendf(noise, "%x\n", rng.Uint64())
	}
	for format, pack := range map[string]func(string) string{
		"gzip": func(text string) string { return gzipped(t, text) },
		"zstd": func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) },
	} {
		read := func(packed string) (rows int, _ error) {
			for r := p.NewReader(strings.NewReader(packed), "in"); ; {
				got, err := r.Next()
				if err != nil {
					return rows, err
				}
				rows += got.Len()
			}
		}
		head, mebibyte := pack(string(noise)), pack(strings.Repeat("1234567\n", 1<<17))
		if rows, err := read(head + strings.Repeat(mebibyte, 16)); !errors.Is(err, ErrInputSize) || rows > 40_000 {
			t.Errorf("%s: a bomb gave %v after %d rows", format, err, rows)
		}
		if rows, err := read(head + mebibyte); !errors.Is(err, io.EOF) || rows != 40_000+1<<17 {
			t.Errorf("%s: an input that was measured gave %v after %d rows", format, err, rows)
		}
		if _, err := read(head[:len(head)-9]); !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s: a cut input that was measured gave %v", format, err)
		}
	}
}

func drain(r *Reader) (bad []*Error, err error) {
	for {
		rows, err := r.Next()
		if err != nil {
			return bad, err
		}
		bad = append(bad, rows.Bad...)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestHugeRowsTakeBoundedMemory(t *testing.T) {
	for _, start := range []string{`{"s":"`, "s\n\"", "s", `[{"s":"`, "{\n\"s\":", "s\r", "s\x00\n\x00"} {
		r := newParser(t, only(schemaOf("s", "s:string"))).NewReader(io.MultiReader(strings.NewReader(start), endless('x')), "in")
		if _, err := drain(r); !errors.Is(err, ErrRowSize) || !strings.Contains(err.Error(), "1 MiB") {
			t.Errorf("%q and then no end gave %v", start, err)
		}
	}
	source := io.MultiReader(strings.NewReader("s\n"), io.LimitReader(endless('x'), 20<<20), strings.NewReader("\na\n"))
	r := newParser(t, only(schemaOf("s", "s:string", skipping))).NewReader(source, "in")
	bad, err := drain(r)
	if held := cap(r.splitter.pending) + cap(r.chunk.buf); len(bad) != 1 || !errors.Is(err, io.EOF) || held > 2<<20 {
		t.Errorf("skipping a row of 20 MiB gave %v and %v, and holds %d bytes", bad, err, held)
	}
}

func TestRowsFlowAsTheyCome(t *testing.T) {
	for _, input := range []string{"n\n1\n", "{}\n", "{\"n\":1}\n{\"n\":"} {
		waiting := iotest.ErrReader(errors.New("would wait"))
		r := newParser(t, only(schemaOf("s", "n:int"))).NewReader(io.MultiReader(strings.NewReader(input), waiting), "in")
		if rows, err := r.Next(); err != nil || rows.Len() != 1 || r.splitter.ended != nil {
			t.Errorf("%q: read on with a whole row in hand: %v", input, err)
		}
	}
}

func TestChunksDecodeInAnyOrder(t *testing.T) {
	p := newParser(t, only(schemaOf("s", "line:int s:string")))
	var chunks []*Chunk
	for _, form := range [][2]string{{"s,line\n", "\"a\"\"\",%d\n"}, {"line,s\n", "%d,a\"\n"}, {"\n", `{"line":%d,"s":"a\""}` + "\n"}} {
		input := []byte(form[0])
		for line := 2; line < 20_000; line++ {
			input = fmt.Appendf(input, form[1], line)
		}
		splitter := p.NewSplitter(bytes.NewReader(input), "in")
		for c := new(Chunk); splitter.Next(c) == nil; c = new(Chunk) {
			chunks = append(chunks, c)
		}
	}
	slices.SortFunc(chunks, func(a, b *Chunk) int { return b.Line - a.Line })
	var rows Rows
	decoder, total := p.NewDecoder(), 0
	for _, c := range chunks {
		if err := decoder.Decode(c, &rows); err != nil {
			t.Fatal(err)
		}
		for row := range rows.Len() {
			line := rows.Parts[0].Line(row)
			if got, want := describeRow(p, &rows, 0, row), fmt.Sprintf("%d: %[1]d \"a\\\"\"\n", line); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		total += rows.Len()
	}
	if total != 3*19_998 {
		t.Errorf("got %d rows", total)
	}
}

func TestRowsFromTheFuture(t *testing.T) {
	input := lines(`{"ts":1}`, `{"ts":3}`, `{"ts":2}`, `{"ts":"2026-03-04"}`)
	r := newParser(t, only(schemaOf("s", "ts:timestamp", skipping))).NewReader(strings.NewReader(input), "in")
	r.Latest = 2e9
	bad, _ := drain(r)
	if len(bad) != 2 || !errors.Is(bad[0], ErrFuture) || bad[0].Record != `{"ts":3}` || bad[1].Line != 4 {
		t.Errorf("got %v", bad)
	}
}

func TestNamesAndText(t *testing.T) {
	for _, c := range []struct {
		input   string
		objects int
		want    string
	}{
		{"", 0, "[] []"},
		{"id, Level ,\n", 0, "[id Level] []"},
		{"id;level\n1;2,5\n", 0, "[id level] [[1 2,5]]"},
		{"id,level\n007,1.50\n", 0, "[id level] [[007 1.50]]"},
		{lines(`{"id":1,"on":true}`, `{"id":"b","in":[1, 2]}`), 0, "[id on in] [[1 true ] [b  [1,2]]]"},
		{lines(`{"id":1}`, `{"more":2}`), 1, "[id] [[1] []]"},
	} {
		names, err := ReadNames(strings.NewReader(c.input), "in", c.objects, Limits{})
		if got := fmt.Sprint(names, readText(t, []byte(c.input), names...)); err != nil || got != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.input, got, err, c.want)
		}
	}
}
