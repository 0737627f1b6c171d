package rulefile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

const simpleItems = `queries:
  - {name: a, sql: SELECT x FROM s WHERE y = 'b' AND z > :level}
  - { name: "b c", sql: 'SELECT x, y FROM s', once: true }  # a comment

  # another
  - name: null
    sql: SELECT x, a#b FROM s [ROWS 3] # cut
    params: rows.csv

  - sql: |
      SELECT x

        FROM s # kept

    name: e
  - description: |-
     text
`

const otherItems = `  - &f {name: f, sql: "a
  - b"}
  - name: g
    sql: SELECT x
      FROM s
    params:
    - {id: 1}
  - {name: h, sql: é}
  - {name: i, sql: j}
  - *f
views:
- {name: k, sql: l}
---
queries:
- name: m
  sql: n
`

// spell lists all that a decoder reads of some nodes.
func spell(d *decoder, nodes []*yaml.Node) (text string) {
	for n := range d.items(&yaml.Node{Content: nodes}) {
		text += fmt.Sprintf("%d:%d %v %v %s &%s %q [\n%s]\n", n.Line, n.Column, n.Kind, n.Style, n.Tag, n.Anchor, n.Value, spell(d, n.Content))
	}
	return text
}

// skimsAlike reports whether a text can be skimmed, and fails if that gives other nodes than the parser does.
func skimsAlike(t *testing.T, text string) bool {
	d := &decoder{file: newFile("rules.yaml", "", []byte(text))}
	skimmed := d.skim()
	if skimmed == nil {
		return false
	}
	parsed, _, err := parseYAML(d.file.text)
	if got, want := spell(d, skimmed), spell(d, parsed); err != nil || got != want {
		t.Fatalf("%q\ngives\n%s\nand the parser gives (%v)\n%s", text, got, err, want)
	}
	return true
}

func TestSimpleItemsNeverReachTheParser(t *testing.T) {
	rest, _ := cutStretches([]byte(simpleItems))
	if got := strings.TrimRight(string(rest), "\n"); got != "queries:\n  - {}" || !skimsAlike(t, simpleItems) {
		t.Errorf("the parser gets %q", got)
	}
	if !skimsAlike(t, simpleItems+otherItems) {
		t.Error("items that are not simple stop the skimming of the rest")
	}
}

func TestSkimmingAgreesWithTheParser(t *testing.T) {
	pieces := append(strings.Split("\n\n\n    \t#:,-?|>'\"\\{}[]&*!%~0aé\u2028\u0085\x00", ""),
		"", "", ": ", " #", "- ", "\n  ", "\n    ", "\n      ", "\n---\n", "sql: ", "|\n", "true", "Null", "nULL", "<<", "&a ", "  - {name: z}\n")
	rng, skimmed := rand.New(rand.NewPCG(1, 1)), 0
	const rounds = 4000
	for range rounds {
		text := []byte(simpleItems + otherItems[:rng.IntN(2)*len(otherItems)])
		for range 1 + rng.IntN(3) {
			at := rng.IntN(len(text))
			text = slices.Replace(text, at, min(at+rng.IntN(3), len(text)), []byte(pieces[rng.IntN(len(pieces))])...)
		}
		if skimsAlike(t, string(text)) {
			skimmed++
		}
	}
	if skimmed < rounds/10 {
		t.Errorf("only %d texts were skimmed", skimmed)
	}
}

func FuzzSkim(f *testing.F) {
	f.Add(simpleItems + otherItems)
	f.Add("x: \"\n" + simpleItems + "\"")
	f.Add("queries:\n  - sql: |\n      - {name: a}\n")
	f.Fuzz(func(t *testing.T, text string) { skimsAlike(t, text) })
}
