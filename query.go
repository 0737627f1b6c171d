package eddyq

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/eddyq/eddyq/internal/catalog"
)

// A registered query enters the catalog as a rule file of three lines, with all but plain ASCII escaped,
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
	}
	return fmt.Appendf(nil, "queries:\n- name: %+q\n  sql: %+q\n", q.Name, q.SQL), nil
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
