package queries

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
)

// resolve returns the field that a reference means, or reports why there is none.
func (b *binder) resolve(ref *cql.Ref) (field, bool) {
	found := b.frame.find(make([]field, 0, 2), ref.Parts)
	if len(found) == 0 && len(ref.Parts) > 1 {
		found = matches(found, b.rowFields(ref.Parts[0]), ref.Parts[1:])
	}
	switch len(found) {
	case 1:
		return found[0], true
	case 0:
		b.unknownColumn(ref)
	default:
		choices := make([]string, len(found))
		for i, f := range found {
			choices[i] = f.qualified()
		}
		b.fail(ref.Span, "column "+quote(pathOf(ref.Parts))+" is ambiguous", "write "+list(choices, "or"))
	}
	return field{}, false
}

const rowAliasHint = "input is a query's one stream with no window, and current is the window that it probes; write an item's own name"

func isRowAlias(name cql.Name) bool { return name.Matches("input") || name.Matches("current") }

// rowFields returns the columns that StreamSQL's input or current stands for, unless an item has that name.
// Those of the driving stream are input's, and the rest are current's.
func (b *binder) rowFields(name cql.Name) (fields []field) {
	s := b.sel
	for s.closure != nil && s.driver == nil {
		s = s.closure.outer.sel
	}
	if !isRowAlias(name) || s.driver == nil || b.frame.item(name) != nil {
		return nil
	}
	s.rowWords = append(s.rowWords, rowWord{name.Span, rowAliasHint})
	for f := b.frame; f != nil; f = f.outer {
		for _, it := range f.items {
			if name.Matches("input") && it == s.driver || name.Matches("current") && it != s.driver && it.owner == b.sel {
				fields = it.appendFields(fields)
			}
		}
	}
	return fields
}

func (b *binder) unknownColumn(ref *cql.Ref) {
	first, rest := ref.Parts[0], ref.Parts[1:]
	it := b.frame.item(first)
	switch {
	case len(rest) > 0 && it != nil:
		if it.known {
			at := rest[0].To(ref.Span)
			b.fail(at, "unknown column "+quote(pathOf(rest))+" in "+spell(it.name), b.columnHint(rest, it.appendFields(nil)))
		}
	case b.frame.isDoubtful():
	case len(rest) > 0 && isRowAlias(first):
		if fields := b.rowFields(first); len(fields) > 0 {
			b.fail(rest[0].To(ref.Span), "unknown column "+quote(pathOf(rest))+" in "+first.Text, b.columnHint(rest, fields))
		} else {
			b.fail(first.Span, "nothing in FROM is called "+quote(first.Text), rowAliasHint)
		}
	case len(rest) > 0 && !b.beginsColumn(first):
		b.unknownItem(first, rest)
	default:
		b.fail(ref.Span, "unknown column "+quote(pathOf(ref.Parts)), b.columnHint(ref.Parts, b.frame.fields))
	}
}

// beginsColumn reports whether a name, or one like it, is a column's name up to its first dot.
func (b *binder) beginsColumn(name cql.Name) bool {
	return b.isMuted() || slices.ContainsFunc(b.frame.fields, func(f field) bool {
		head, _, dotted := strings.Cut(f.column().Name, ".")
		return name.Matches(head) || dotted && Suggest(name.Text, []string{head}) != ""
	})
}

// unknownItem reports a name before a dot that no item in sight has. The rest is empty for name.*.
func (b *binder) unknownItem(name cql.Name, rest []cql.Name) {
	var names []string
	for _, it := range b.sel.items {
		if it.name != "" {
			names = append(names, it.name)
		}
	}
	hint := "give a subquery its name after its parentheses"
	if len(names) > 0 {
		hint = choose(name.Text, names, "FROM has")
	}
	if b.sel.inFrom && Suggest(name.Text, names) == "" {
		hint += "; a subquery in FROM cannot see the items beside it"
	}
	for _, it := range b.sel.items {
		if name.Matches(it.name) {
			b.fail(name.Span, quote(name.Text)+" cannot be used here", outOfSight)
			return
		}
		if strings.EqualFold(it.syntax.Name.Text, name.Text) && it.syntax.Alias.Written() {
			hint = "it has the alias " + spell(it.name) + " here"
			if len(rest) > 0 {
				hint += "; write " + spell(it.name) + "." + spell(pathOf(rest))
			}
		}
	}
	b.fail(name.Span, "nothing in FROM is called "+quote(name.Text), hint)
}

const outOfSight = "ON sees only the items up to its own JOIN, and a window only its own stream; move the condition to WHERE"

// columnHint guesses what was meant by a name that none of the fields has.
func (b *binder) columnHint(parts []cql.Name, fields []field) string {
	if b.isMuted() {
		return ""
	}
	path, names := pathOf(parts), namesOf(fields)
	asString := ""
	if len(parts) == 1 && parts[0].Quoted {
		asString = "double quotes make a name; for a string write '" + cql.Excerpt(strings.ReplaceAll(path, "'", "''")) + "'"
	}
	for _, f := range fields {
		if hint := nearMiss(parts, f); hint != "" {
			return hint
		}
	}
	for _, it := range b.sel.items {
		if found := matches(nil, it.appendFields(nil), parts); len(found) > 0 {
			if b.frame.item(cql.Name{Text: it.name}) == nil {
				return outOfSight
			}
			return "did you mean " + found[0].qualified() + "?"
		}
	}
	meant := Suggest(path, names)
	switch {
	case len(parts) == 1 && b.isEarlierAlias(parts[0]):
		return "an alias from the select list cannot be used here; repeat its expression"
	case meant != "" && asString != "":
		return didYouMean(meant) + " Otherwise, " + asString
	case asString != "":
		return asString
	case len(names) == 0:
		return "add FROM and a stream or a table"
	case meant == "" && (strings.EqualFold(path, "now") || strings.EqualFold(path, "current_timestamp")):
		return "write now()"
	}
	return choose(path, names, "the columns are")
}

func (b *binder) isEarlierAlias(name cql.Name) bool {
	return slices.ContainsFunc(b.sel.syntax.Outputs, func(o cql.Output) bool {
		return o.Alias.End <= name.Offset && name.Matches(o.Alias.Text)
	})
}

// nearMiss explains how a name differs from a field's, if it does so in more than spelling.
func nearMiss(parts []cql.Name, f field) string {
	declared := f.column()
	path, name := strings.ToLower(pathOf(parts)), strings.ToLower(declared.Name)
	switch {
	case path == name:
		return "case matters in quotes; " + didYouMean(declared.Name)
	case declared.Type == column.JSON && len(parts) > 1 && parts[0].Matches(declared.Name):
		return "write json_value(" + spell(declared.Name) + ", '$." + cql.Excerpt(pathOf(parts[1:])) + "')"
	case strings.HasSuffix(name, "."+path), strings.HasPrefix(name, path+"."):
		return didYouMean(declared.Name)
	}
	return ""
}

func pathOf(parts []cql.Name) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, ".")
}
