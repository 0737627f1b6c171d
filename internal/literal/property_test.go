package literal

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

func TestDoublesAgreeWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i := range 200_000 {
		f := math.Float64frombits(rng.Uint64())
		if i%4 != 0 {
			f = float64(rng.Int64()>>rng.IntN(63)) / math.Pow10(rng.IntN(12))
		}
		want, err := json.Marshal(f)
		if err != nil {
			continue // not finite
		}
		if got := AppendDouble(nil, f); string(got) != string(want) {
			t.Fatalf("%s is printed as %s", want, got)
		}
		text := strconv.FormatFloat(f/2, "ef"[i%2], rng.IntN(22), 64)
		exact, _ := strconv.ParseFloat(text, 64)
		if got, err := ParseDouble([]byte(text)); got != exact || err != nil {
			t.Fatalf("%s is read as %v, %v", text, got, err)
		}
	}
}

func TestTimestampsAgreeWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		nanos := int64(rng.Uint64())
		nanos -= nanos % int64(math.Pow10(rng.IntN(12)))
		if got, want := AppendTimestamp(nil, nanos), time.Unix(0, nanos).UTC().Format(time.RFC3339Nano); string(got) != want {
			t.Fatalf("%s is printed as %s", want, got)
		}
		text := time.Unix(0, nanos).In(time.FixedZone("", (rng.IntN(49)-24)*1800)).Format(time.RFC3339Nano)
		if got, err := ParseTimestamp([]byte(text), nil); got != nanos || err != nil {
			t.Fatalf("%s is read as %d, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.234,50", "-7e1", "2026-03-04T05:06:07.5+02:00", "March 4, 2026 5:06 PM", "1h30m", `["a\u00e9", 1.5, null]`, "a\"\x01\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for scalar := column.Int; scalar <= column.JSON; scalar++ {
			for _, kind := range []column.Type{scalar, column.ArrayOf(scalar)} {
				if v, err := Parse(kind, text); err == nil {
					if back, err := Parse(kind, []byte(printed(v))); back != v || err != nil {
						t.Fatalf("%s %q is printed as %s, which is read as %s, %v", kind, text, printed(v), printed(back), err)
					}
				}
			}
		}
		var quick, relaxed civil
		if quick.readRFC3339(text) && (relaxed.readRelaxed(text) != nil || relaxed != quick) {
			t.Fatalf("%q is read as %v and as %v", text, quick, relaxed)
		}
		var unquoted string
		if err := json.Unmarshal(AppendQuoted(nil, text), &unquoted); err != nil || unquoted != string([]rune(string(text))) {
			t.Fatalf("%q is quoted as %s", text, AppendQuoted(nil, text))
		}
	})
}

func TestNothingAllocates(t *testing.T) {
	s, dst := syntaxOf(t, "", "Europe/Paris"), make([]byte, 0, 256)
	texts := [][]byte{[]byte("1.234,50"), []byte("0.30000000000000004"), []byte("4 March 2026 05:06"), []byte("1h30m"), []byte("yes")}
	allocations := testing.AllocsPerRun(10, func() {
		for _, text := range texts {
			for kind := column.Int; kind <= column.Interval; kind++ {
				word, _ := s.Word(kind, text)
				dst = AppendQuoted(appendWord(dst[:0], kind, word), text)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkAppendDouble(b *testing.B) {
	for _, f := range []float64{123.45, 0.30000000000000004} {
		b.Run(strconv.FormatFloat(f, 'g', -1, 64), func(b *testing.B) {
			for dst := []byte(nil); b.Loop(); {
				dst = AppendDouble(dst[:0], f)
			}
		})
	}
}

func BenchmarkAppendTimestamp(b *testing.B) {
	for dst, nanos := []byte(nil), int64(1772600767e9); b.Loop(); nanos += 1e6 {
		dst = AppendTimestamp(dst[:0], nanos)
	}
}

func BenchmarkParseTimestamp(b *testing.B) {
	for text := []byte("2026-03-04T05:06:07.125Z"); b.Loop(); {
		if _, err := ParseTimestamp(text, nil); err != nil {
			b.Fatal(err)
		}
	}
}
