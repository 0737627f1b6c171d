package eddyq

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/literal"
)

// A registered query enters the catalog as a rule file, with all but plain ASCII escaped,
// so that no name and no SQL can be taken for YAML:
//
//	queries:
//	- name: "big"
//	  sql: "SELECT sym\nFROM trades"
const (
	sqlLine   = 3
	sqlColumn = len(`  sql: "`) + 1
)

func (q Query) asRules() ([]byte, error) {
	switch {
	case strings.TrimSpace(q.Name) == "":
		return nil, &RuleError{File: "query", Message: "it has no Name"}
	case strings.TrimSpace(q.SQL) == "":
		return nil, &RuleError{File: q.Name, Message: "the query has no SQL"}
	case !utf8.ValidString(q.Name) || !utf8.ValidString(q.SQL):
		return nil, &RuleError{File: q.Name, Message: "the query is not valid UTF-8"}
	case q.Throttle != nil && q.Throttle.Every <= 0:
		return nil, &RuleError{File: q.Name, Message: "a Throttle needs an Every above 0"}
	}
	rules := fmt.Appendf(nil, "queries:\n- name: %+q\n  sql: %+q\n  once: %t\n", q.Name, q.SQL, q.Once)
	if a := q.Alert; a != nil {
		rules = appendHold(rules, "alert", "for", a.For, a.By)
	}
	if t := q.Throttle; t != nil {
		rules = appendHold(rules, "throttle", "every", t.Every, t.By)
	}
	return rules, nil
}

func appendHold(rules []byte, kind, periodKey string, period time.Duration, by []string) []byte {
	rules = fmt.Appendf(rules, "  %s: {%s: %s", kind, periodKey, literal.FormatDuration(int64(period)))
	if by != nil {
		rules = append(rules, ", by: ["...)
		for _, name := range by {
			rules = fmt.Appendf(rules, "%+q, ", name)
		}
		rules = append(rules, ']')
	}
	return append(rules, "}\n"...)
}

// locate moves problems from the rule file, which the caller never saw, to the SQL.
func (q Query) locate(problems catalog.Problems) catalog.Problems {
	for i := range problems {
		p := &problems[i]
		if p.Line != sqlLine {
			p.Line, p.Column, p.Excerpt = 0, 0, ""
			continue
		}
		offset := q.offsetOf(p.Column)
		before := q.SQL[strings.LastIndexByte(q.SQL[:offset], '\n')+1 : offset]
		after, _, _ := strings.Cut(q.SQL[offset:], "\n")
		p.Line, p.Column = 1+strings.Count(q.SQL[:offset], "\n"), 1+utf8.RuneCountInString(before)
		p.Excerpt, p.Caret = excerpt([]rune(before), []rune(after))
	}
	return problems
}

// offsetOf returns the place in the SQL of what stands at a column of the rule file.
func (q Query) offsetOf(column int) int {
	at := sqlColumn
	var quoted []byte
	for offset, r := range q.SQL {
		if at >= column {
			return offset
		}
		quoted = strconv.AppendQuoteToASCII(quoted[:0], string(r))
		at += len(quoted) - len(`""`)
	}
	return len(q.SQL)
}

// excerpt returns a line that is clipped and safe to print, and the width of its first part.
func excerpt(before, after []rune) (line string, caret int) {
	const reach = 100
	printable := func(text []rune) string {
		return strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return ' '
			}
			return r
		}, string(text))
	}
	head, tail := printable(before[max(len(before)-reach, 0):]), printable(after[:min(len(after), reach)])
	return strings.TrimRight(head+tail, " "), uniseg.StringWidth(head)
}
