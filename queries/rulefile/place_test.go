package rulefile_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/eddyq/eddyq/queries/rulefile"
)

func parse(text string) (*rulefile.Rules, rulefile.Problems) {
	return rulefile.Parse("rules.yaml", []byte(text), "testdata", rulefile.DefaultLimits())
}

// positionOf finds a word in a file the slow, obvious way.
func positionOf(text, word string) rulefile.Position {
	before, _, _ := strings.Cut(text, word)
	lines := strings.Split(before, "\n")
	return rulefile.Position{File: "rules.yaml", Line: len(lines), Column: 1 + utf8.RuneCountInString(lines[len(lines)-1])}
}

func TestAtFindsEveryWordInEveryStyle(t *testing.T) {
	const indent = "\n      "
	words := []string{"a", "é", "日本", "😀", "'x'", `\`, `"n"`, "a#b", ">", "|", "&", "!"}
	quoted := []string{"a", "é", "😀", "'", "#", ": ", `\"`, `\\`, `\n`, `\t`, `\x41`, `\x20`, `\u00e9`, `\U0001F600`, `\_`, `\N`, `\ `, `\` + indent}
	styles := []struct {
		open, close string
		words       []string
	}{
		{"", " # note", words},
		{"&anchor !!str ", "", words},
		{"# note" + indent, "", words},
		{"&anchor # note" + indent, "", words},
		{"|" + indent, "\n", append(words, "#", ": ")},
		{"|+2 # note\n" + indent + "  ", "\n\n", words},
		{">-" + indent, "", append(words, "#", ": ")},
		{"'", "'", []string{"a", "é", "''", "''''", `\`, `"`, "#"}},
		{`"`, `"`, quoted},
		{`!!str "  `, ` "`, quoted},
	}
	gaps := []string{"", " ", "   ", "\t", " \t ", indent, "  " + indent + "   ", "\n" + indent, indent + "\t"}
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		style := styles[trial%len(styles)]
		const count = 8
		body := "<0>"
		for i := 1; i < count; i++ {
			gap := gaps[rng.IntN(len(gaps))]
			body += gap + style.words[rng.IntN(len(style.words))] + gaps[rng.IntN(len(gaps))] + fmt.Sprintf("<%d>", i)
		}
		text := "queries:\n  - name: é\n    sql: " + style.open + body + style.close
		rules, problems := parse(text)
		if problems.HasErrors() {
			t.Fatalf("%s\n%v", text, problems)
		}
		sql := rules.Queries[0].SQL
		for i := range count {
			mark := fmt.Sprintf("<%d>", i)
			if got, want := sql.At(strings.Index(sql.Value, mark)).Position(), positionOf(text, mark); got != want {
				t.Fatalf("%s is at %v, want %v, in\n%s", mark, got, want, text)
			}
		}
		want := positionOf(text, "<7>")
		want.Column += len("<7>")
		if got := sql.At(len(sql.Value)).Position(); got != want {
			t.Fatalf("the end is at %v, want %v, in\n%s", got, want, text)
		}
	}
}

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("x", 300)
	for _, test := range []struct{ name, sql, excerpt, caret string }{
		{"tabs", "a\t\t@", "  - {name: q, sql: 'a  @'}", "  - {name: q, sql: 'a  "},
		{"wide and combining", "日本e\u0301@", "  - {name: q, sql: '日本e\u0301@'}", "  - {name: q, sql: '12345"},
		{"direction marks", "\u202e@", "  - {name: q, sql: '\ufffd@'}", "  - {name: q, sql: '1"},
		{"clipped after", "@" + long, "  - {name: q, sql: '@" + long[:178] + "…", "  - {name: q, sql: '"},
		{"clipped before", long + "@", "…" + long[:196] + "@'}", long[:197]},
		{"clipped around", long + "@" + long, "…" + long[:99] + "@" + long[:98] + "…", long[:100]},
	} {
		rules, _ := parse("queries:\n  - {name: q, sql: '" + test.sql + "'}\n")
		sql := rules.Queries[0].SQL
		p := sql.At(strings.Index(sql.Value, "@")).Problem("", "")
		if p.Excerpt != test.excerpt || p.Caret != len(test.caret) {
			t.Errorf("%s: got %q with the caret at %d, want %q and %d", test.name, p.Excerpt, p.Caret, test.excerpt, len(test.caret))
		}
	}
}

func TestEncodings(t *testing.T) {
	const clean = "# 😀\nqueries:\n  - name: é\n    sql: |\n      SELECT '😀',\n      @\n"
	wide := func(order binary.AppendByteOrder, text string) string {
		var raw []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			raw = order.AppendUint16(raw, unit)
		}
		return string(raw)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE": wide(binary.LittleEndian, "\uFEFF"+crlf), "UTF-16BE": wide(binary.BigEndian, "\uFEFF"+clean),
		"UTF-16LE with no BOM": wide(binary.LittleEndian, clean), "UTF-16BE with no BOM": wide(binary.BigEndian, clean),
	} {
		rules, problems := parse(text)
		if len(problems) > 0 {
			t.Fatalf("%s: %v", name, problems)
		}
		sql := rules.Queries[0].SQL
		if sql.Value != "SELECT '😀',\n@\n" || sql.At(strings.Index(sql.Value, "@")).Position() != positionOf(clean, "@") {
			t.Errorf("%s: read %q, with @ at %v", name, sql.Value, sql.At(strings.Index(sql.Value, "@")).Position())
		}
	}
}

func TestForbiddenCharacters(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: caf\xe9\n": "rules.yaml:2:7: the byte 0xE9 is not UTF-8\n  b: caf\ufffd\n",
		"a: é\x1b[2J\n":      "rules.yaml:1:5: the control character U+001B is not allowed in YAML\n  a: é\ufffd[2J\n",
	} {
		if _, problems := parse(text); len(problems) != 1 || !strings.HasPrefix(problems.String(), want) {
			t.Errorf("%q gave\n%v\nwant\n%s", text, problems, want)
		}
	}
}
