package ruletest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// mostListed bounds each list in a difference, since a wrong rule can give any number of results.
const mostListed = 20

// difference returns what went wrong, with results written as a test would expect them, so that they can be pasted.
func (r *trial) difference() string {
	lines := firstOf(r.failed)
	for _, e := range r.expected {
		results := r.results[e.query]
		slices.SortStableFunc(results, func(a, b result) int { return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.id, b.id)) })
		if missing, extra := unmatched(e.results, results); len(missing)+len(extra) > 0 {
			lines = append(lines, fmt.Sprintf("%s: expected %s, got %s", e.query, countResults(len(e.results)), countResults(len(results))))
			for _, line := range r.leftovers(e.columns, missing, extra) {
				lines = append(lines, "  "+line)
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	for _, late := range firstOf(r.late) {
		lines = append(lines, "note: "+late)
	}
	return "  " + strings.Join(lines, "\n  ") + "\n"
}

// leftovers shows each missing result above the unexpected one that is most like it, while there are any.
func (r *trial) leftovers(columns []column.Field, missing []pattern, extra []result) []string {
	var lines []string
	for _, p := range missing[:min(len(missing), mostListed)] {
		expected := fmt.Sprintf("%s  # line %d", r.show(p, columns), p.place.Line)
		nearest, differences := -1, []string(nil)
		for i := range extra {
			if d := p.differences(&extra[i], columns); nearest < 0 || len(d) < len(differences) {
				nearest, differences = i, d
			}
		}
		if nearest < 0 {
			lines = append(lines, "missing     "+expected)
			continue
		}
		lines = append(lines, "expected    "+expected,
			fmt.Sprintf("but got     %s  # differs in %s", r.show(whole(extra[nearest]), columns), strings.Join(differences, ", ")))
		extra = slices.Delete(extra, nearest, nearest+1)
	}
	if more := len(missing) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more missing", more))
	}
	for _, got := range extra[:min(len(extra), mostListed)] {
		lines = append(lines, "unexpected  "+r.show(whole(got), columns))
	}
	if more := len(extra) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more unexpected", more))
	}
	return lines
}

func firstOf(lines []string) []string {
	if more := len(lines) - mostListed; more > 0 {
		return append(lines[:mostListed:mostListed], fmt.Sprintf("… and %d more", more))
	}
	return lines
}

func countResults(n int) string {
	switch n {
	case 0:
		return "none"
	case 1:
		return "1 result"
	}
	return fmt.Sprintf("%d results", n)
}

// whole returns the pattern that says all about a result.
func whole(r result) pattern {
	return pattern{result: r, timed: true, given: slices.Repeat([]bool{true}, len(r.values))}
}

// show writes a pattern as a YAML mapping on one line.
func (t *Test) show(p pattern, columns []column.Field) string {
	var cells []string
	if p.id != "" {
		cells = append(cells, keyID+": "+showText(p.id))
	}
	if p.timed {
		cells = append(cells, keyTime+": "+formatTime(p.instant, t.start))
	}
	if p.removed {
		cells = append(cells, keyOp+`: "-"`)
	}
	for i, given := range p.given {
		if given {
			cells = append(cells, showText(columns[i].Name)+": "+t.showValue(p.values[i]))
		}
	}
	return "{" + strings.Join(cells, ", ") + "}"
}

func (t *Test) showValue(v column.Value) string {
	switch {
	case v.Null:
		return "null"
	case v.Type == column.Timestamp:
		return formatTime(v.Int(), t.start)
	case v.Type == column.String, v.Type == column.JSON:
		return showText(v.Text)
	}
	one := column.Vector{Type: v.Type}
	one.AppendValue(v)
	text := string(literal.AppendJSON(nil, &one, 0))
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

var (
	plainText = regexp.MustCompile(`^\w[\w./-]*$`)
	accent    = regexp.MustCompile(`[\x{300}-\x{36f}]`)
)

// showText quotes what YAML would read otherwise, and escapes what a terminal would. It escapes an accent that is a
// character of its own too, or two texts that differ could look the same.
func showText(text string) string {
	if plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return accent.ReplaceAllStringFunc(strconv.Quote(text), func(mark string) string { return strings.Trim(strconv.QuoteToASCII(mark), `"`) })
}
