package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"unicode/utf8"
)

func TestPlainStopsAtEverySpecialByte(t *testing.T) {
	for c := range 256 {
		for at := range 19 {
			text := bytes.Repeat([]byte("!#]"), 7)[:19]
			text[at] = byte(c)
			want := len(text)
			if c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
				want = at
			}
			if got := Plain(text, 0); got != want {
				t.Fatalf("Plain(%q) = %d, want %d", text, got, want)
			}
		}
	}
}

func TestDepth(t *testing.T) {
	text := []byte(`[{"a":[]}]`)
	if within, past := Check(text, 3), Check(text, 2); within != nil || !errors.Is(past, ErrDepth) {
		t.Errorf("three levels gave %v with a limit of 3, and %v with a limit of 2", within, past)
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -0.5e+3, true, null], "b": {}} `, `"\ud83d\ude00 \ud83d\n \udc00 \/é"`, ``, `01`, `1.`, `-`, `[1,]`, `{"a"}`, `{,}`,
		`"\u12g4"`, `"\`, "\"\t\"", "\"\xff\"", `tru`, `[1}`, `1 2`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		err := Check(text, 10_000)
		if valid := json.Valid(text) && utf8.Valid(text); valid != (err == nil) {
			t.Fatalf("%q: got %v", text, err)
		} else if !valid {
			return
		}
		var want bytes.Buffer
		compact := AppendCompact(nil, text)
		if err := json.Compact(&want, text); err != nil || !bytes.Equal(compact, want.Bytes()) {
			t.Fatalf("%q is compacted to %q", text, compact)
		}
		var s string
		if compact[0] == '"' && json.Unmarshal(text, &s) == nil {
			if got := AppendUnescaped(nil, compact[1:len(compact)-1]); string(got) != s {
				t.Fatalf("%q is unescaped to %q, want %q", text, got, s)
			}
		}
	})
}
