package infer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/literal"
)

// YAML returns d as a rule file.
func (d *Declaration) YAML() string {
	w := &strings.Builder{}
	for _, note := range d.Notes {
		fmt.Fprintf(w, "# %s\n", note)
	}
	section := "streams"
	if d.Table {
		section = "tables"
	}
	fmt.Fprintf(w, "%s:\n  %s:\n    columns:\n", section, scalar(d.Name))
	for i := range d.Columns {
		fmt.Fprintf(w, "      %s\n", d.Columns[i].yaml())
	}
	if d.Time != nil {
		fmt.Fprintf(w, "    time: %s\n", scalar(d.Time.Name))
		if d.Time.Lateness > 0 && !d.Table {
			fmt.Fprintf(w, "    lateness: %s # the rows are this far out of order\n", literal.FormatDuration(d.Time.Lateness))
		}
	}
	if d.NoHeader {
		w.WriteString("    header: false\n")
	}
	if len(d.Nulls) > 0 {
		words := make([]string, len(d.Nulls))
		for i, word := range d.Nulls {
			words[i] = scalar(word)
		}
		fmt.Fprintf(w, "    nulls: [%s]\n", strings.Join(words, ", "))
	}
	if d.Decimal != 0 {
		fmt.Fprintf(w, "    decimal: \"%c\"\n", d.Decimal)
	}
	if d.SkipBad {
		w.WriteString("    on_error: skip\n")
	}
	return w.String()
}

func (c *Column) yaml() string {
	value, more := scalar(c.Type.String()), ""
	if c.From != "" {
		more += ", from: " + scalar(c.From)
	}
	if c.Format != "" {
		more += ", format: " + scalar(c.Format)
	}
	if more != "" {
		value = "{type: " + value + more + "}"
	}
	if c.Empty {
		value += " # no row has a value"
	} else if c.Doubt != "" {
		value += " # " + c.Doubt
	}
	return scalar(c.Name) + ": " + value
}

var plainScalar = regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`)

// scalar quotes text unless it is a word. YAML has all of Go's escapes.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
