package catalog

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// maxListed is how many errors are listed from one set of rows, where one mistake may recur a million times.
const maxListed = 20

// A binder types the rows of one template, a column at a time, and makes no object per row.
type binder struct {
	*paramRows
	template *queries.Prepared
	problems Problems // about the names
	faults   []fault  // the first in row order
	unlisted int
}

// A fault is an error in one cell.
type fault struct {
	row     int
	problem Problem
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
	if problems := b.report(); len(problems) > 0 || template == nil {
		return nil, problems
	}
	all := &plan.Instances{IDs: new(b.cells.Columns[id]), Tags: &column.Batch{Len: b.cells.Len}}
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
			refuse(col, fmt.Sprintf("duplicate parameter %s, in columns %d and %d", rulefile.Quote(name), first+1, col+1), "")
			continue
		}
		if message := rulefile.RefuseParam(key); message != "" {
			refuse(col, message, "")
		}
		columns[key] = col
		if key != "id" && !slices.ContainsFunc(params, func(p queries.Param) bool { return paramKey(p.Name) == key }) {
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

// checkIDs reports the ids that are missing or repeated. Its table holds row numbers, where a map would
// hold a string for each.
func (b *binder) checkIDs(col int) {
	ids := &b.cells.Columns[col]
	slots := make([]int32, 1<<bits.Len(uint(ids.Len()*3/2))) // 1 + a row; 0 is free
	mask, seed := uint64(len(slots)-1), maphash.MakeSeed()
	for row := range ids.Len() {
		id := ids.Text(row)
		if len(id) == 0 {
			if (!ids.IsNull(row) || b.null(row, col) != unreadable) && b.admit(row) {
				b.fail(row, col, `this instance has no "id"`, "")
			}
			continue
		}
		at := maphash.Bytes(seed, id) & mask
		for slots[at] != 0 && !bytes.Equal(ids.Text(int(slots[at]-1)), id) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at] = int32(row + 1)
		} else if b.admit(row) {
			b.fail(row, col, fmt.Sprintf("duplicate id %s, first at %s", rulefile.Quote(string(id)), b.where(int(slots[at]-1), col)), "")
		}
	}
}

// admit makes room to list an error in a row, or only counts it, which saves writing its message.
func (b *binder) admit(row int) bool {
	if len(b.faults) < maxListed {
		return true
	}
	b.unlisted++
	if row >= b.faults[maxListed-1].row {
		return false
	}
	b.faults = b.faults[:maxListed-1]
	return true
}

// fail lists an error that has been admitted.
func (b *binder) fail(row, col int, message, hint string) {
	at, _ := slices.BinarySearchFunc(b.faults, row+1, func(f fault, row int) int { return f.row - row })
	b.faults = slices.Insert(b.faults, at, fault{row, b.problem(row, col, message, hint)})
}

func (b *binder) report() Problems {
	problems := b.problems
	for _, f := range b.faults {
		problems = append(problems, f.problem)
	}
	if b.unlisted > 0 {
		last := problems[len(problems)-1]
		problems = append(problems, Problem{
			File: last.File, Line: last.Line, Column: last.Column,
			Message: fmt.Sprintf("… and %d more in these parameters", b.unlisted),
		})
	}
	return problems
}
