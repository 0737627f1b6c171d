package rulefile

import (
	"regexp"
	"slices"
	"strings"
)

// A Label is one of a query's labels. Its value is a pattern.
type Label struct{ Name, Value Text }

// to reads the names of a query's sinks, which are checked along with its SQL.
func (d *decoder) to(q *Query, e entry) {
	names, _ := d.texts(e)
	for _, name := range names {
		switch {
		case strings.Contains(name.Value, "://"):
			d.fail(name.Place, `"to" takes the names of sinks, not an address`, "declare it under sinks in the rule file, and name it here")
		case slices.ContainsFunc(q.To, func(other Text) bool { return strings.EqualFold(other.Value, name.Value) }):
			d.fail(name.Place, Quote(name.Value)+` is in "to" twice`, "")
		case d.validName(name):
			q.To = append(q.To, name)
		}
	}
}

var isLabelName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`).MatchString

const labelNameHint = "use a-z, A-Z, 0-9 and _, with no digit first"

func (d *decoder) labels(q *Query, e entry) {
	entries, _ := d.mapping(e.value, "labels", `write {severity: page, host: "{COLUMN}"}`)
	for _, label := range entries {
		switch name := label.key; {
		case !isLabelName(name.Value):
			d.fail(name.Place, Quote(name.Value)+" cannot name a label", labelNameHint)
		case strings.HasPrefix(name.Value, "__"):
			d.fail(name.Place, Quote(name.Value)+" cannot name a label", "Prometheus keeps the names that start with __ for itself")
		default:
			if value, ok := d.pattern(label); ok {
				q.Labels = append(q.Labels, Label{name, value})
			}
		}
	}
}
