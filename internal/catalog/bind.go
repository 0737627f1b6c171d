package catalog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A binder types the rows of one template, a column at a time, and makes no object per row.
type binder struct {
	*paramRows
	template *queries.Prepared
	problems Problems // about the names
}

// bind turns rows into instances. With a nil template, it only reports what is wrong with them for any.
func bind(template *queries.Prepared, rows *paramRows) ([]*plan.Instances, Problems) {
	b := &binder{paramRows: rows, template: template}
	var params []queries.Param
	if template != nil {
		params = template.Params
	}
	id, used, tags := b.match(params)
	if id >= 0 {
		b.checkIDs(id)
	}
	values := make([]paramColumn, len(params))
	for i, col := range used {
		if col >= 0 {
			values[i] = b.convert(i, col, col == id)
		}
	}
	expires := b.expiries()
	if problems := append(b.problems, b.faults.problems()...); len(problems) > 0 || template == nil {
		return nil, problems
	}
	all := &plan.Instances{IDs: new(b.cells.Columns[id]), Expires: expires, Tags: &column.Batch{Len: b.cells.Len}}
	for _, col := range tags {
		all.TagNames, all.Tags.Columns = append(all.TagNames, b.names[col]), append(all.Tags.Columns, b.cells.Columns[col])
	}
	return split(template, all, values), nil
}

// match returns the column of the ids, that of each parameter, and the rest, which are tags. A column that
// is missing is -1.
func (b *binder) match(params []queries.Param) (id int, used, tags []int) {
	refuse := func(col int, message, hint string) {
		b.problems = append(b.problems, b.problem(header, col, message, hint))
	}
	columns := make(map[string]int, len(b.names))
	for col, name := range b.names {
		key := paramKey(name)
		if first, repeated := columns[key]; repeated {
			refuse(col, fmt.Sprintf("duplicate parameter %s, after %s", rulefile.Quote(name), rulefile.Quote(b.names[first])), "names ignore case")
			continue
		}
		if message := rulefile.RefuseParam(key); message != "" {
			refuse(col, message, "")
		}
		columns[key] = col
		if key != "id" && key != rulefile.Expires && !slices.ContainsFunc(params, func(p queries.Param) bool { return paramKey(p.Name) == key }) {
			tags = append(tags, col)
		}
	}
	find := func(name, message, hint string) int {
		if col, ok := columns[paramKey(name)]; ok {
			return col
		}
		spare := make([]string, len(tags))
		for i, col := range tags {
			spare[i] = b.names[col]
		}
		col := wholeRow
		if closest := queries.Suggest(name, spare); closest != "" {
			col, hint = slices.Index(b.names, closest), fmt.Sprintf("is %s meant to be %q?", rulefile.Quote(closest), name)
		}
		refuse(col, message, hint)
		return -1
	}
	id = find("id", `the instances have no "id"`, "give each one an id of its own, which its results will carry")
	for _, p := range params {
		if paramKey(p.Name) == "id" {
			used = append(used, id)
		} else {
			used = append(used, find(p.Name, fmt.Sprintf("the instances have no %q", p.Name), "the SQL uses :"+p.Name))
		}
	}
	return id, used, tags
}

// checkIDs reports the ids that are missing or repeated.
func (b *binder) checkIDs(col int) {
	ids := &b.cells.Columns[col]
	seen := newIDSet(ids)
	for row := range ids.Len() {
		if id := ids.Text(row); len(id) == 0 {
			if (!ids.IsNull(row) || b.null(row, col) != unreadable) && b.faults.admit(row) {
				b.fail(row, col, `this instance has no "id"`)
			}
		} else if first := seen.add(row); first != row && b.faults.admit(row) {
			b.fail(row, col, fmt.Sprintf("duplicate id %s, first at %s", rulefile.Quote(string(id)), b.where(first, col)))
		}
	}
}

// expiries returns the instant at which each instance retires, or nil if the rows do not say.
func (b *binder) expiries() *column.Vector {
	col := slices.IndexFunc(b.names, func(name string) bool { return paramKey(name) == rulefile.Expires })
	if col < 0 {
		return nil
	}
	texts := &b.cells.Columns[col]
	instants := &column.Vector{Type: column.Timestamp, Words: make([]uint64, 0, texts.Len())}
	for row := range texts.Len() {
		text := bytes.TrimSpace(texts.Text(row))
		if len(text) == 0 || literal.IsNull(text) {
			instants.AppendNull()
			continue
		}
		instant, err := literal.Parse(column.Timestamp, text)
		if err != nil {
			if instant = column.Null(column.Timestamp); b.faults.admit(row) {
				b.faults.add(row, b.problem(row, col, fmt.Sprintf("expires: %s: %s", reason(err), rulefile.Quote(string(text))),
					"it is the instant at which the instance retires; leave it empty for never"))
			}
		}
		instants.AppendValue(instant)
	}
	return instants
}

// fail lists an error that has been admitted.
func (b *binder) fail(row, col int, message string) {
	b.faults.add(row, b.problem(row, col, message, ""))
}
