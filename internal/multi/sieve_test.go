package multi

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func parse(text []byte) netip.Addr {
	address, _ := netip.ParseAddr(string(text))
	return address
}

func words(random *rand.Rand, most int, parts ...string) (text string) {
	for range random.IntN(most + 1) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func TestFoldJoinsWhatAnyFunctionDoes(t *testing.T) {
	for r := range unicode.MaxRune + 1 {
		for _, other := range []rune{unicode.ToLower(r), unicode.ToUpper(r), unicode.SimpleFold(r)} {
			if other != r && fold(other) != fold(r) {
				t.Errorf("%U folds to %U, but %U to %U", r, fold(r), other, fold(other))
			}
		}
		if r < 128 && fold(r) != rune(foldASCII(byte(r))) {
			t.Errorf("%U folds in two ways", r)
		}
	}
}

// The larger sizes have more states than rows.
func TestLiteralsAgreeWithASearch(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []string{"a", "a", "a", "b", "b", "B", "c", "é", "É", "\x00"}
	var scratch Scratch
	for _, n := range []int{1, 2, 10, 100, 2000, 3} {
		var needs []Need
		for len(needs) < n {
			if need := Literal([]byte(words(random, 14, letters...)), random.IntN(4) == 0, random.IntN(4) == 0); !need.IsNothing() {
				needs = append(needs, need)
			}
		}
		sieve := New(needs)
		for range 300 {
			planted := strings.Trim(strings.ToValidUTF8(needs[random.IntN(n)].key.literal, ""), "c")
			text := words(random, 4, letters...) + planted + words(random, 20*random.IntN(2), append(letters, "?", "\xfe")...)
			var want []int32
			folded := textStart + string(appendFolded(nil, []byte(text))) + textEnd
			for i, need := range needs {
				if strings.Contains(folded, need.key.literal) {
					want = append(want, int32(i))
				}
			}
			if got := sieve.Candidates([]byte(text), parse, &scratch); !slices.Equal(got, want) {
				t.Fatalf("%d literals in %q: got %v, want %v", n, text, got, want)
			}
		}
	}
}

func TestNetworksAgreeWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() netip.Addr {
		raw := make([]byte, []int{4, 16}[random.IntN(2)])
		for range 3 {
			raw[random.IntN(len(raw))] = []byte{1, 128, 255}[random.IntN(3)]
		}
		address, _ := netip.AddrFromSlice(raw)
		return address
	}
	var scratch Scratch
	for _, n := range []int{1, 2, 10, 1000} {
		list, needs := make([]netip.Prefix, n), make([]Need, n)
		for i := range list {
			address := draw()
			list[i] = netip.PrefixFrom(address, random.IntN(address.BitLen()+2))
			needs[i] = Network(list[i])
		}
		sieve := New(append(needs, Literal([]byte("no address"), false, false)))
		for range 500 {
			var want []int32
			address := draw()
			for i, network := range list {
				if network.Contains(address) {
					want = append(want, int32(i))
				}
			}
			if got := sieve.Candidates([]byte(address.String()), parse, &scratch); !slices.Equal(got, want) {
				t.Fatalf("%d networks and %s: got %v, want %v", n, address, got, want)
			}
		}
		if got := sieve.Candidates([]byte("no address"), parse, &scratch); !slices.Equal(got, []int32{int32(n)}) {
			t.Errorf("%d networks and no address: got %v", n, got)
		}
	}
}

func TestARegexpIsACandidateWhereverItMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var draw func(depth int) string
	draw = func(depth int) (pattern string) {
		for range 1 + random.IntN(4) {
			if depth > 0 && random.IntN(3) == 0 {
				pattern += "(" + draw(depth-1) + words(random, 2, "|"+draw(depth-1), "|"+draw(0)) + ")"
			} else {
				pattern += words(random, 2, "a", "b", "ab", "k", "ſ", "A", "[ab]", "[aK]", "[^a]", ".", "^", "$", `\b`, `\n`, "(?i)", "(?m)", `\x{fffd}`)
			}
			pattern += words(random, random.IntN(2), "?", "*", "+", "{2}", "{0,2}", "{0}")
		}
		return pattern
	}
	var patterns []*regexp.Regexp
	var needs []Need
	for len(needs) < 1000 {
		pattern := draw(2)
		if re, err := regexp.Compile(pattern); err == nil && !Regexp(pattern).IsNothing() {
			patterns, needs = append(patterns, re), append(needs, Regexp(pattern))
		}
	}
	sieve, matches := New(needs), 0
	var scratch Scratch
	for range 400 {
		text := []byte(words(random, 10, "a", "a", "b", "b", "ab", "A", "k", "\u212a", "s", "ſ", "\n", "\xff"))
		candidates := sieve.Candidates(text, parse, &scratch)
		for i, re := range patterns {
			if re.Match(text) {
				if matches++; !slices.Contains(candidates, int32(i)) {
					t.Fatalf("%s matches %q, and needs %q", re, text, chosen(needs[i], nil))
				}
			}
		}
	}
	if matches < 5000 {
		t.Errorf("only %d matches were tried", matches)
	}
}

// chosen lists the literals that a need is filed under, beside some others.
func chosen(need Need, others []Need) string {
	mentions := map[key]int{}
	for _, n := range append(others, need) {
		n.count(mentions)
	}
	keys, _ := need.choose(nil, mentions)
	var literals []string
	for _, k := range keys {
		literals = append(literals, strings.NewReplacer(textStart, "^", textEnd, "$").Replace(k.literal))
	}
	return strings.Join(literals, " ")
}

func TestTheLiteralsOfARegexp(t *testing.T) {
	for pattern, want := range map[string]string{
		`(?i)Mimikatz`:            "mimikatz",
		`[Pp]ower[Ss]hell`:        "powershell",
		`id=\d+;user=root`:        ";user=root",
		`^GET\s`:                  "^get",
		`\.(exe|dll)$`:            ".dll$ .exe$",
		`wget\s+-q|whoami\s`:      "wget whoami",
		`colou?r`:                 "color colour",
		`(curl.*http|nc\s)\d{3,}`: "curl nc",
		`(abc)+x`:                 "abc",
		`(abc)*x`:                 "",
		`abc|\d`:                  "",
		`\d+\.\d+`:                "",
	} {
		if need := Regexp(pattern); chosen(need, nil) != want || need.IsNothing() != (want == "") {
			t.Errorf("%s needs %q, want %q", pattern, chosen(need, nil), want)
		}
	}
}

func TestALiteralThatManyMentionIsAvoided(t *testing.T) {
	var needs []Need
	for i := range 10 {
		needs = append(needs, Regexp(fmt.Sprintf(`failed password for \w+ host%d`, i)))
	}
	if alone, among := chosen(needs[0], nil), chosen(needs[0], needs[1:]); alone != "failed password for " || among != " host0" {
		t.Errorf("filed under %q alone, and %q among its like", alone, among)
	}
}

func TestNestedLiteralsAreFoundOnceInALongText(t *testing.T) {
	var needs []Need
	for n := range 300 {
		needs = append(needs, Literal(bytes.Repeat([]byte("a"), n+1), false, false))
	}
	var scratch Scratch
	if got := New(needs).Candidates(bytes.Repeat([]byte("A"), 100_000), parse, &scratch); len(got) != 300 || len(scratch.found) != 300 {
		t.Errorf("%d candidates from %d findings", len(got), len(scratch.found))
	}
}
