package codec

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// pieces hands out text a few bytes at a time, as a pipe might.
type pieces struct {
	text []byte
	rng  *rand.Rand
}

func (p *pieces) Read(buf []byte) (int, error) {
	if len(p.text) == 0 {
		return 0, io.EOF
	}
	n := copy(buf[:min(len(buf), 1+p.rng.IntN(1<<p.rng.IntN(9)))], p.text)
	p.text = p.text[n:]
	return n, nil
}

// checkPathsAgree requires the same rows and faults with and without the fast paths, wherever the chunks are cut.
func checkPathsAgree(t *testing.T, p *Parser, input []byte) (rows int) {
	t.Helper()
	want := transcript(p, bytes.NewReader(input), decodeGenerally)
	for _, source := range []io.Reader{bytes.NewReader(input), &pieces{input, rand.New(rand.NewPCG(1, 1))}} {
		got := transcript(p, source, (*Decoder).Decode)
		// A record past the limit is refused before its end is known, so a later fault in it may be missed.
		if got == want || strings.Contains(want, ErrRowSize.Error()) && strings.Contains(got+want, "stop ") {
			continue
		}
		gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
		for i := range min(len(gotLines), len(wantLines)) {
			if gotLines[i] != wantLines[i] {
				t.Fatalf("%.2000q:\n got %s\nwant %s", input, gotLines[i], wantLines[i])
			}
		}
	}
	return strings.Count(want, "\n") - strings.Count(want, " in:")
}

func variedParsers(t testing.TB) []*Parser {
	s := schemaOf("s", "n:int f:double s:string at:timestamp o.n:int", skipping)
	r := schemaOf("r", "n:int s:string", skipping, keyed(0), func(s *Schema) { s.Nulls, s.Columns[1].MaxLength = []string{"NA", "7"}, 5 })
	odd := schemaOf("s", "ts:timestamp f:double o:json a_long_name_for_a_key:string", skipping, func(s *Schema) {
		s.Decimal, s.Columns[0].From, s.Columns[0].Format = ',', "at", "unix_ms"
	})
	return []*Parser{
		newParser(t, only(s)), newParser(t, only(r)), newParser(t, only(odd)),
		newParser(t, Options{Schemas: []*Schema{s, r}}),
		newParser(t, Options{Schemas: []*Schema{s, r}, Default: s, Limits: Limits{Row: 70, Depth: 2}}),
	}
}

var variedKeys = []string{"n", "f", "s", "at", "o", "o.n", "N", "x", "a_long_name_for_a_key", "a_long_name_for_a_kex", "_op", "_stream"}

func randomDigits(rng *rand.Rand) string {
	digits := strconv.FormatUint(rng.Uint64(), 10)
	return digits[:1+rng.IntN(pick(rng, 3, 3, 10, len(digits)))]
}

// randomScalar returns the text of a value that suits the key more often than not.
func randomScalar(rng *rand.Rand, key string) (text string, isString bool) {
	if rng.IntN(8) == 0 {
		key = pick(rng, variedKeys...)
	}
	switch key {
	case "n", "N", "o.n":
		return pick(rng, "", "", "-") + pick(rng, randomDigits(rng), randomDigits(rng), "0", "7e1", "70.0"), false
	case "f":
		return pick(rng, "", "-") + pick(rng, "0", randomDigits(rng)) + pick(rng, "", ".0", "."+randomDigits(rng), "e-3"), false
	case "at":
		if rng.IntN(2) == 0 {
			return randomDigits(rng) + pick(rng, "", "", ".5"), false
		}
		return "2026-03-04" + pick(rng, "", "T05:06:07Z", " 05:06:07.25+02:00"), true
	case "_op":
		return pick(rng, "+", "-"), true
	case "_stream":
		return pick(rng, "s", "r"), true
	case "x":
		return pick(rng, "null", "true", "false", "[]", "{}"), false
	}
	return pick(rng, "", "NA", "a", "seven 7", "exactly8", "longer than sixteen bytes", "é", `a\"b`, `\u00e9`, "1,5", " "), true
}

func randomObject(rng *rand.Rand, keys []string, depth int) string {
	var members []string
	for _, key := range keys {
		value, isString := randomScalar(rng, key)
		switch {
		case rng.IntN(6) == 0:
			continue
		case depth > 0 && (key == "o" || key == "7") && rng.IntN(2) == 0:
			value = randomObject(rng, []string{"n", "o"}, depth-1)
		case isString:
			value = `"` + value + `"`
		}
		members = append(members, fmt.Sprintf(`"%s":%s%s`, key, pick(rng, "", "", "", " "), value))
	}
	if len(members) > 1 && rng.IntN(5) == 0 {
		members[0], members[len(members)-1] = members[len(members)-1], members[rng.IntN(2)]
	}
	return "{" + strings.Join(members, ",") + "}" + pick(rng, "", "", "", "\r")
}

// damage now and then drops, replaces or inserts a byte.
func damage(rng *rand.Rand, record string) string {
	if rng.IntN(6) != 0 || record == "" {
		return record
	}
	i := rng.IntN(len(record))
	return record[:i] + pick(rng, "", `"`, ",", "}", "{", "0", ".", "-", "e", " ", `\`, "\n", "\r", "\x00", "\xff") + record[i+rng.IntN(2):]
}

func TestFastPathsAgreeWithGeneralPaths(t *testing.T) {
	parsers := variedParsers(t)
	var jsonRows, csvRows int
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		keys := append([]string(nil), variedKeys...)
		rng.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		separator := pick(rng, ",", ",", ", ")
		objects, table := []byte("{}\n"), []byte(strings.Join(keys, separator)+"\n")
		for range 150 {
			objects = append(append(objects, damage(rng, randomObject(rng, keys[:2+seed%6], 2))...), '\n')
			var cells []string
			for _, key := range keys {
				text, _ := randomScalar(rng, key)
				if strings.ContainsAny(text, `",`) || rng.IntN(8) == 0 {
					text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
				}
				cells = append(cells, text)
			}
			table = append(append(table, damage(rng, strings.Join(cells, separator))...), pick(rng, "\n", "\r\n")...)
		}
		for _, p := range parsers {
			jsonRows += checkPathsAgree(t, p, objects)
			csvRows += checkPathsAgree(t, p, table)
		}
	}
	if jsonRows < 5000 || csvRows < 2000 {
		t.Errorf("only %d JSON rows and %d CSV rows were good, which tests too little", jsonRows, csvRows)
	}
}

func TestOptionalKeysStayOnTheFastPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var input []byte
	const rows = 20_000
	for range rows {
		input = append(input, `{"n":1`...)
		for key := range 10 {
			input = append(input, pick(rng, "", fmt.Sprintf(`,"k%d":%d`, key, rng.IntN(100)))...)
		}
		input = append(input, "}\n"...)
	}
	general := 0
	transcript(newParser(t, only(schemaOf("s", "n:int k3:int k7:int"))), bytes.NewReader(input), func(d *Decoder, c *Chunk, out *Rows) error {
		d.prepareJSON()
		return d.decode(c, out, (*Decoder).jsonRuns, func(d *Decoder, i int) (int, *Error) {
			general++
			return d.jsonRecord(i)
		})
	})
	if general > rows/100 {
		t.Errorf("%d of %d rows, in 1,024 layouts, took the general path", general, rows)
	}
}
