package catalog

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
)

// split gives the rows their parameters, in one group for each set of types.
func split(template *queries.Prepared, all *plan.Instances, values []paramColumn) []*plan.Instances {
	count := all.IDs.Len()
	if count == 0 {
		return nil
	}
	all.Params = &column.Batch{Len: count}
	var mixed []int
	for i := range values {
		all.Params.Columns = append(all.Params.Columns, values[i].Vector)
		if values[i].isInt != nil {
			mixed = append(mixed, i)
		}
	}
	if mixed == nil {
		all.Plan = template.Plan(all.Params.Types())
		return []*plan.Instances{all}
	}
	var result []*plan.Instances
	for _, rows := range groups(count, values, mixed) {
		part := &plan.Instances{
			IDs: &column.Vector{Type: column.String}, Params: column.NewBatch(all.Params.Types()...),
			TagNames: all.TagNames, Tags: column.NewBatch(all.Tags.Types()...), Follows: len(result) > 0,
		}
		part.IDs.Reserve(all.IDs, len(rows))
		for c := range part.Params.Columns {
			part.Params.Columns[c].Reserve(&all.Params.Columns[c], len(rows))
		}
		part.IDs.AppendRows(all.IDs, rows)
		part.Params.AppendRows(all.Params, rows)
		part.Tags.AppendRows(all.Tags, rows)
		if all.Expires != nil {
			part.Expires = &column.Vector{Type: column.Timestamp}
			part.Expires.AppendRows(all.Expires, rows)
		}
		for _, i := range mixed {
			if values[i].isInt[rows[0]] {
				part.Params.Columns[i].Type = column.Int
			}
		}
		part.Plan = template.Plan(part.Params.Types())
		result = append(result, part)
	}
	return result
}

// groups returns the rows that agree on the type of every mixed column, in the order of their first rows.
func groups(count int, values []paramColumn, mixed []int) [][]int32 {
	var result [][]int32
	index := map[string]int{}
	key := make([]byte, len(mixed))
	for row := range count {
		for k, i := range mixed {
			key[k] = byte(column.BoolWord(values[i].isInt[row]))
		}
		group, ok := index[string(key)]
		if !ok {
			group, result = len(result), append(result, nil)
			index[string(key)] = group
		}
		result[group] = append(result[group], int32(row))
	}
	return result
}
