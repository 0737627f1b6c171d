package queries

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// An input is all that a walk depends on, but for the types of the parameters.
type input struct {
	name, sql string
	parts     []cql.Part // of sql, if it is several texts end to end
	options   Options
	scope     Scope
	limits    cql.Limits
	pipes     cql.Pipes
	tree      cql.Tree
	notes     *Notes // nil unless the plan is to have marks
}

// parse sets the tree. A parameter that only the options use comes after those of the text.
func (in *input) parse(parser *cql.Parser) (err *cql.Error) {
	if in.parts != nil {
		in.tree, err = parser.ParseParts(in.sql, in.parts, in.limits)
	} else {
		in.tree, err = parser.Parse(in.sql, in.limits, in.pipes)
	}
	for _, h := range [...]*Hold{in.options.Alert, in.options.Throttle} {
		if h != nil && len(h.Period) > 1 && h.Period[0] == ':' && in.paramIndex(h.Period) < 0 {
			in.tree.Params = append(in.tree.Params, cql.Name{Text: h.Period[1:]})
		}
	}
	return err
}

// paramIndex returns the index of the parameter that a text such as ":wait" is, or -1.
func (in *input) paramIndex(text string) int {
	name, isParam := strings.CutPrefix(text, ":")
	return slices.IndexFunc(in.tree.Params, func(p cql.Name) bool { return isParam && strings.EqualFold(p.Text, name) })
}

// periodOption names the option that holds a period.
func (in *input) periodOption() string {
	if in.options.Alert != nil {
		return "alert.for"
	}
	return "throttle.every"
}

// locate turns a place in sql into one in the text that it came from.
func (in *input) locate(offset, end int) (text, from, to int) {
	for text+1 < len(in.parts) && in.parts[text+1].Offset <= offset {
		text++
	}
	if in.parts == nil {
		return 0, offset, end
	}
	part := in.parts[text]
	return text, offset - part.Offset, min(end, part.End) - part.Offset
}

// merge makes in the union of several texts. Each has its own meaning of ||, so one that has any is tried alone first.
func (in *input) merge(sqls []string) {
	for _, sql := range sqls {
		part := cql.Part{}
		if strings.Contains(sql, "||") {
			alone := *in
			alone.sql, alone.parts, alone.options = sql, nil, Options{}
			part.Pipes = bestReading(alone).pipes
		}
		if last := len(in.parts) - 1; last >= 0 {
			part.Offset = in.parts[last].End + 1
		}
		part.End = part.Offset + len(sql)
		in.parts = append(in.parts, part)
	}
	in.sql = strings.Join(sqls, "\n")
}
