package infer

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	gaps     = regexp.MustCompile(`[^\pL\pN_.]+`)
	looseGap = regexp.MustCompile(`[ _-]+`)
	endings  = regexp.MustCompile(`(?i)(\.[a-z][a-z0-9]*)?(\.(gz|zst|zstd))?$`)
)

// plainName returns a name that a query can most likely write without quotes: Price (€) becomes price.
func plainName(text string) string {
	if !gaps.MatchString(text) {
		return text
	}
	return strings.ToLower(strings.Trim(gaps.ReplaceAllString(text, "_"), "_."))
}

// SameName reports whether two spellings give a column the same name.
func SameName(a, b string) bool { return strings.EqualFold(plainName(a), plainName(b)) }

// StreamName returns the name of the stream in a file: trades for data/trades.csv.gz.
func StreamName(path string) string {
	if path == "-" {
		return "stdin"
	}
	base := endings.ReplaceAllString(filepath.Base(path), "")
	return cmp.Or(plainName(strings.ReplaceAll(base, ".", " ")), "input")
}

// nameColumns gives each column a name of its own. Those whose headings are plain already choose first.
func nameColumns(columns []Column) {
	taken, alike := map[string]bool{}, map[string]int{}
	loose := func(name string) string { return looseGap.ReplaceAllString(strings.ToLower(name), "_") }
	for i := range columns {
		alike[loose(columns[i].path)]++
	}
	for _, plain := range []bool{true, false} {
		for i := range columns {
			c := &columns[i]
			base := cmp.Or(plainName(c.path), "column"+strconv.Itoa(i+1))
			if plain != (base == c.path) {
				continue
			}
			c.Name = base
			for n := 2; taken[strings.ToLower(c.Name)]; n++ {
				c.Name = base + "_" + strconv.Itoa(n)
			}
			taken[strings.ToLower(c.Name)] = true
			if c.Name != c.path && (loose(c.Name) != loose(c.path) || alike[loose(c.path)] > 1) {
				c.From = c.path
			}
		}
	}
}
