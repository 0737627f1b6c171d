package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// counting returns an input whose one item has the Ints from 0, and their texts.
func counting(rows int) (in *Input, number, text *plan.Expr) {
	b := column.NewBatch(column.Int, column.String)
	for i := range rows {
		b.AppendValues(column.IntValue(int64(i)), column.StringValue(strconv.Itoa(i)))
	}
	in = &Input{Len: rows, Items: []column.Selection{{Batch: b}}}
	return in, plan.NewColumn(0, 0, column.Int), plan.NewColumn(0, 1, column.String)
}

func intConst(n int) *plan.Expr       { return plan.NewConst(column.IntValue(int64(n))) }
func stringConst(s string) *plan.Expr { return plan.NewConst(column.StringValue(s)) }

func TestLongListsHoldFewVectors(t *testing.T) {
	in, number, text := counting(200)
	var equals, differs, cases, sums []*plan.Expr
	numbers, texts := []*plan.Expr{number}, []*plan.Expr{text}
	for i := 0; i < 200_000; i += 2 {
		numbers, texts = append(numbers, intConst(i)), append(texts, stringConst(strconv.Itoa(i)))
		if i < 10_000 {
			equals = append(equals, plan.NewCall(plan.Equal, column.Bool, number, intConst(i)))
			differs = append(differs, plan.NewCall(plan.NotEqual, column.Bool, number, intConst(i+1)))
			cases = append(cases, equals[i/2], parse("true"))
			sums = append(sums, plan.NewCall(plan.Add, column.Int, intConst(i), intConst(0)))
		}
	}
	for name, isEven := range map[string]*plan.Expr{
		"or":          plan.NewCall(plan.Or, column.Bool, equals...),
		"and":         plan.NewCall(plan.And, column.Bool, differs...),
		"case":        plan.NewCall(plan.Case, column.Bool, append(cases, parse("false"))...),
		"in ints":     plan.NewCall(plan.In, column.Bool, numbers...),
		"in strings":  plan.NewCall(plan.In, column.Bool, texts...),
		"in computed": plan.NewCall(plan.In, column.Bool, append(numbers[:1:1], sums...)...),
	} {
		var s Scratch
		for i, got := range run(t, isEven, in, &s) {
			if got != column.BoolValue(i%2 == 0) {
				t.Fatalf("%s: row %d is %s", name, i, showValue(got))
			}
		}
		if len(s.slots) > 30 {
			t.Errorf("%s held %d vectors", name, len(s.slots))
		}
	}
}

func TestLongConcat(t *testing.T) {
	in, _, text := counting(3)
	args := append(slices.Repeat([]*plan.Expr{text}, 5000), parse("null"))
	var s Scratch
	if got := run(t, plan.NewCall(plan.Concat, column.String, args...), in, &s); got[2].Text != strings.Repeat("2", 5000) {
		t.Errorf("concat gives %s", showValue(got[2]))
	}
	if got := run(t, plan.NewCall(plan.Join, column.String, args...), in, &s); !got[2].Null {
		t.Errorf("join gives %s", showValue(got[2]))
	}
	if len(s.slots) > 4*maxOperands {
		t.Errorf("held %d vectors", len(s.slots))
	}
}

func TestTextCannotExplode(t *testing.T) {
	grow := func(e *plan.Expr) *plan.Expr {
		return plan.NewCall(plan.Replace, column.String, e, stringConst("a"), stringConst(strings.Repeat("a", 4096)))
	}
	longest := Fold(grow(grow(stringConst("a"))))
	if len(longest.Value.Text) != maxText {
		t.Fatalf("got %d bytes, want %d", len(longest.Value.Text), maxText)
	}
	for _, e := range []*plan.Expr{grow(longest), plan.NewCall(plan.Join, column.String, longest, stringConst("b"))} {
		if got := valueOf(t, e); !got.Null {
			t.Errorf("got %d bytes, want NULL", len(got.Text))
		}
	}
}

func TestResultsLastUntilReleased(t *testing.T) {
	in, number, text := counting(12)
	var s Scratch
	doubled := plan.NewCall(plan.Join, column.String, text, text)
	first := Compile(plan.NewCall(plan.Substr, column.String, doubled, intConst(2))).Eval(in, &s)
	mark := s.Mark()
	view := Compile(number).Eval(in, &s)
	if &view.Words[0] != &in.Items[0].Batch.Columns[0].Words[0] {
		t.Error("a run of a column was copied")
	}
	s.Release(mark)
	run(t, plan.NewCall(plan.Negate, column.Int, number), in, &s)
	run(t, plan.NewCall(plan.Join, column.String, stringConst("overwrite"), doubled), in, &s)
	if got := string(first.Text(11)); got != "111" {
		t.Errorf("the first result became %q", got)
	}
	if got := in.Items[0].Batch.Row(11); got[0].Int() != 11 || got[1].Text != "11" {
		t.Errorf("the input became %v", got)
	}
}

func TestEmptyInput(t *testing.T) {
	if got := run(t, parse("lower('A')"), &Input{}, new(Scratch)); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}

func TestGoroutinesShareAProgram(t *testing.T) {
	in, _, text := counting(100)
	p := Compile(plan.NewCall(plan.RegexpLike, column.Bool, text, stringConst("7$")))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i, word := range p.Eval(in, new(Scratch)).Words {
				if word != column.BoolWord(i%10 == 7) {
					t.Errorf("row %d is %d", i, word)
				}
			}
		})
	}
	group.Wait()
}

func TestFoldKeepsWhatVaries(t *testing.T) {
	for _, leaf := range []*plan.Expr{
		plan.NewColumn(1, 2, column.Int), plan.NewParam(0, column.Int),
		plan.NewCall(plan.Position, column.Int), plan.NewCall(plan.Now, column.Timestamp),
	} {
		e := plan.NewCall(plan.Same, column.Bool, leaf, parse("add(1, multiply(2, 3))"))
		folded := Fold(e)
		if folded.Args[0] != leaf || folded.Args[1].Value != column.IntValue(7) || e.Args[1].Op != plan.Add {
			t.Errorf("op %d: got %+v", leaf.Op, folded)
		}
		if Fold(folded) != folded {
			t.Errorf("op %d: an expression with nothing to fold was copied", leaf.Op)
		}
	}
}

func TestCostRanksWork(t *testing.T) {
	previous := -1.0
	for _, text := range []string{"1", "less(1, 2)", "less('a', 'b')", "like('a', 'b')", "like(lower('a'), 'b')", "regexp_like('a', 'b')"} {
		cost := Compile(parse(text)).Cost()
		if cost <= previous {
			t.Errorf("%s costs %v, no more than the %v before it", text, cost, previous)
		}
		previous = cost
	}
}

func TestCacheKeepsToItsBudget(t *testing.T) {
	const budget, keys, rounds = 100_000, 110, 10
	var c cache[string]
	loads := 0
	for i := range keys * rounds {
		key := strconv.Itoa(i % keys)
		if got := c.get([]byte(key), budget, func(k string) (string, int) { loads++; return k, 930 }); got != key {
			t.Fatalf("got %q for %q", got, key)
		}
		if c.size > budget || len(c.entries) > 100 {
			t.Fatalf("%d entries hold %d bytes", len(c.entries), c.size)
		}
	}
	if loads > keys*rounds/2 {
		t.Errorf("%d loads in %d look-ups, although nine keys in ten fit", loads, keys*rounds)
	}
}

func TestLikePrefix(t *testing.T) {
	for _, c := range []struct {
		pattern, escape, prefix string
		kind                    LikeKind
	}{
		{"", "", "", LikeExact},
		{"50!%", "!", "50%", LikeExact},
		{"%", "", "", LikePrefixOnly},
		{`C:\%%`, "", `C:\`, LikePrefixOnly},
		{"ab%_", "", "ab", LikeOther},
		{"ab%c", "", "ab", LikeOther},
		{"%b", "", "", LikeOther},
		{"a!", "!", "", LikeOther},
	} {
		if prefix, kind := LikePrefix(c.pattern, c.escape); prefix != c.prefix || kind != c.kind {
			t.Errorf("LikePrefix(%q, %q) = %q, %d, want %q, %d", c.pattern, c.escape, prefix, kind, c.prefix, c.kind)
		}
	}
}

func TestChecks(t *testing.T) {
	for i, c := range []struct {
		err  error
		want string
	}{
		{CheckRegexp(`^a(\d+)$`), "<nil>"},
		{CheckRegexp(`a(b`), "missing closing )"},
		{CheckRegexp(`(a)\1`), "no backreferences"},
		{CheckCIDR("::1/128"), "<nil>"},
		{CheckCIDR("10.0.0/8"), `"10.0.0/8" is not a network`},
		{CheckCIDR("10.0.0.0/"), "is not a network"},
		{CheckZone("Europe/Paris"), "<nil>"},
		{CheckZone("Paris"), `"Paris" is not a time zone`},
		{CheckZone("Local"), "is not a time zone"},
		{CheckZone(""), "is not a time zone"},
		{CheckJSONPath(`$.a[0]["b c"]`), "<nil>"},
		{CheckJSONPath("a.b"), "must start with $"},
		{CheckJSONPath("$.*"), "followed by a name"},
		{CheckJSONPath("$[-1]"), "an index from 0"},
		{CheckJSONPath("$.a b"), "each step"},
		{CheckLike("a!!", "!"), "<nil>"},
		{CheckLike("a!", "!"), "ends with its escape character"},
		{CheckLike("a", "ab"), "one character"},
	} {
		if got := fmt.Sprint(c.err); !strings.Contains(got, c.want) {
			t.Errorf("case %d: got %q, want %q in it", i, got, c.want)
		}
	}
}
