package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/literal"
)

func lines(records ...string) string { return strings.Join(records, "\n") }

func TestJSON(t *testing.T) {
	check(t, only(schemaOf("s", "n:int f:double s:string", skipping)),
		example{"any order and spacing", "\xef\xbb\xbf\n" + lines(`{"n":1,"f":2.5,"s":"a"}`, ``, ` { "s" : "b" ,"n":	2 } `+"\r", `{"x":{"n":9},"n":3}`), `
			2: 1 2.5 "a"
			4: 2 null "b"
			5: 3 null null`},
		example{"spellings", lines(`{"n":1,"f":1,"s":""}`, `{"n":7e1,"f":-0.0,"s":1.50}`, `{"n":70.0,"f":"1,234.50","s":true}`,
			`{"n":-9223372036854775808,"f":0.30000000000000004,"\u0073":"\u00e9\ud83d\ude00\n\/"}`), `
			1: 1 1 ""
			2: 70 0 "1.50"
			3: 70 1234.5 "true"
			4: -9223372036854775808 0.30000000000000004 "é😀\n/"`},
		example{"an exact key wins, then the last", lines(`{"N":1}`, `{"n":2,"N":3}`, `{"N":4,"n":5}`, `{"n":null,"n":6}`), `
			1: 1 null null
			2: 2 null null
			3: 5 null null
			4: 6 null null`},
		example{"values that do not fit", lines(`{"n":9223372036854775808}`, `{"n":true}`, `{"f":1e999}`, `{"s":{"a":1}}`), `
			skip in:1: column n: outside the range of a 64-bit int: "9223372036854775808"
			skip in:2: column n: not a number: "true"
			skip in:3: column f: outside the range of a double
			skip in:4: column s: an object or array where one value is expected`},
		example{"malformed, even where nobody reads", lines(`{"n":1,"x":0}`, `{"n":1,"x":01}`, `{"n":01,"x":0}`, `{"n":1,"x":[1,]}`,
			`{"n":1,"x":"\q"}`, "{\"n\":1,\"x\":\"\x81\"}", `{"n":1,"x":[`, `1]}`, `{"n":1,"x":0}{}`), `
			1: 1 null null
			skip in:2: malformed JSON: expected a comma or a closing bracket, at byte 13: ` + "`" + `{"n":1,"x":01}` + "`" + `
			skip in:3: malformed JSON: expected a comma
			skip in:4: malformed JSON: expected a value
			skip in:5: malformed JSON: unknown escape
			skip in:6: not valid UTF-8
			skip in:7: malformed JSON: it ends too soon (each object must be on one line if the first is)
			skip in:8: expected a JSON object
			skip in:9: malformed JSON: more text follows`},
	)
	check(t, only(schemaOf("s", "o.a:int o.p.b:int")),
		example{"paths", lines(`{"o":null}`, `{"o":{"a":1}}`, `{"o":{"p":{"b":2},"a":3}}`, `{"o.a":4,"o":{"p.b":5}}`, `{"o":{}}`, `{"o":[{"a":1}],"a":2}`), `
			1: null null
			2: 1 null
			3: 3 2
			4: 4 5
			5: null null
			6: null null`})
	check(t, only(schemaOf("s", "o:json o.a:int tags:string[] at:timestamp[]", skipping)),
		example{"json and arrays", lines(`{"o": {"a": 1, "b": "x y"}, "tags": ["a\"", null, 7], "at": [1, "NA"]}`, `{"o":"x","tags":[]}`,
			`{"tags":"a"}`, `{"tags":[[]]}`), `
			1: {"a":1,"b":"x y"} 1 ["a\"",null,"7"] ["1970-01-01T00:00:01Z",null]
			2: "x" null [] null
			skip in:3: column tags: not an array
			skip in:4: column tags: an object or array where one value is expected`})
}

// checkAgainstEncodingJSON requires that a line is a row just if it is a valid object, and that its strings are read alike.
func checkAgainstEncodingJSON(t *testing.T, body []byte) {
	t.Helper()
	var want strings.Builder
	input := slices.Concat([]byte("{}\n"), body)
	for i, line := range bytes.Split(input, []byte("\n")) {
		line = dialect{}.inUTF8(line) // encoding/json knows nothing of Windows-1252
		var object map[string]json.RawMessage
		if json.Unmarshal(line, &object) != nil || object == nil || !utf8.Valid(line) {
			continue
		}
		var value bytes.Buffer
		var text string
		switch raw := object["7"]; {
		case raw == nil || string(raw) == "null":
			fmt.Fprintf(&want, "%d: null\n", i+1)
		case json.Unmarshal(raw, &text) == nil:
			fmt.Fprintf(&want, "%d: %s\n", i+1, literal.AppendQuoted(nil, []byte(text)))
		case json.Compact(&value, raw) == nil:
			fmt.Fprintf(&want, "%d: %s\n", i+1, literal.AppendQuoted(nil, value.Bytes()))
		}
		for key := range object {
			if folded := string(appendFolded(nil, []byte(key))); key != "7" && slices.Contains([]string{"7", opKey, streamKey}, folded) {
				return // such a key means more than it does to encoding/json
			}
		}
	}
	schema := TextSchema("s", []string{"7"})
	schema.SkipBad = true
	p := newParser(t, Options{Schemas: []*Schema{schema}, Limits: Limits{Depth: 10_000}})
	if got, _, _ := strings.Cut(transcript(p, bytes.NewReader(input), (*Decoder).Decode), "\nskip "); strings.TrimSpace(got) != strings.TrimSpace(want.String()) {
		t.Fatalf("%q:\n%swant:\n%s", body, got, want.String())
	}
}

func TestJSONAgreesWithEncodingJSON(t *testing.T) {
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var body []byte
		for range 200 {
			body = append(append(body, damage(rng, randomObject(rng, []string{"7", "a", "b"}, 2))...), '\n')
		}
		checkAgainstEncodingJSON(t, body)
	}
}
