package engine

import (
	"fmt"
	"hash/fnv"
	"iter"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/queries/plan"
)

// instances holds a template's ids, parameters and tags in columns, with no object for any instance.
type instances struct {
	ids    ids
	places []place // by instance
	groups []*group
	tagged bool // whether any group has tags; if none has, a result need not fetch its place from memory
}

// A group is the instances whose parameters have the same types, and whose tags the same names.
type group struct {
	plan     *plan.Query
	tagNames []string
	values   *column.Pool // parameters, the time of expiry if there is one, and tags
}

type place struct{ group, row int32 }

const noGroup = -1

func (t *instances) group(in *plan.Instances, values *column.Batch) int32 {
	i := slices.IndexFunc(t.groups, func(g *group) bool {
		return g.plan == in.Plan && slices.Equal(g.tagNames, in.TagNames) && len(g.values.Columns) == len(values.Columns)
	})
	if i < 0 {
		i, t.groups = len(t.groups), append(t.groups, &group{in.Plan, in.TagNames, column.NewPool(values.Types()...)})
		t.tagged = t.tagged || len(in.TagNames) > 0
	}
	return int32(i)
}

// isUnchanged reports whether an instance has the values of a row that is bound for group g. Its group may be
// another, since a NULL number takes its type from the rows that came with it.
func (t *instances) isUnchanged(old place, g int32, values *column.Batch, row int) bool {
	if old.group == noGroup {
		return false
	}
	was := t.groups[old.group]
	if old.group == g {
		return column.CompareRows(values, row, &was.values.Batch, int(old.row)) == 0
	}
	return slices.Equal(was.tagNames, t.groups[g].tagNames) &&
		slices.EqualFunc(values.Row(row), was.values.Row(int(old.row)), func(a, b column.Value) bool { return a == b || a.Null && b.Null })
}

// AddInstances adds instances to the template that their plan names. One whose id exists replaces that instance,
// unless nothing in it has changed.
func (e *Engine) AddInstances(in *plan.Instances) error {
	q := e.byName[in.Plan.Name]
	if q == nil || !q.Template {
		return fmt.Errorf("there is no template %s", in.Plan.Name)
	}
	t, n := q.instances, in.IDs.Len()
	values := &column.Batch{Len: n, Columns: slices.Clip(in.Params.Columns)}
	if in.Expires != nil {
		values.Columns = append(values.Columns, *in.Expires)
	}
	if len(in.TagNames) > 0 {
		values.Columns = append(values.Columns, in.Tags.Columns...)
	}
	g := t.group(in, values)
	pool := t.groups[g].values
	numbers, had := t.ids.add(in.IDs, in.Follows), len(t.places)
	t.places = emit.Extend(t.places, t.ids.texts().Len())
	for i := had; i < len(t.places); i++ {
		t.places[i].group = noGroup
	}
	pool.Reserve(values.Columns, len(t.places)-had)

	replaced := map[uint32]bool{}
	for row, instance := range numbers {
		if !q.isStream && q.isRunning(instance) && !q.isPostedAgain(instance, g, values, row) {
			replaced[uint32(instance)] = true
		}
	}
	if len(replaced) > 0 {
		e.retract(q, func(instance uint32) bool { return replaced[instance] })
	}
	added, rows := numbers[:0], make([]int32, 0, n)
	for row, instance := range numbers {
		if q.isPostedAgain(instance, g, values, row) {
			continue
		}
		e.stop(q, instance)
		t.places[instance] = place{g, pool.Add(values.Columns, row)}
		added, rows = append(added, instance), append(rows, int32(row))
	}
	params := &column.Batch{Len: n, Columns: in.Params.Columns}
	if len(rows) < n {
		params = column.NewBatch(in.Params.Types()...)
		params.AppendRows(in.Params, rows)
	}
	e.graph.AddInstances(q.compiled, in.Plan, params, added)
	e.instances += len(added)
	q.Started += uint64(len(added))
	e.startFresh()
	for i, instance := range added {
		if in.Expires != nil && !in.Expires.IsNull(int(rows[i])) {
			e.doom(q, instance, in.Expires.Int(int(rows[i])), Expired, "")
		}
	}
	return nil
}

// isPostedAgain reports whether a row has the values that an instance, running or retired, has already.
func (q *Query) isPostedAgain(instance, group int32, values *column.Batch, row int) bool {
	if cause, _ := q.Retired(uint32(instance)); cause != 0 {
		return q.fates[instance].print == fingerprint(values, row)
	}
	return q.instances.isUnchanged(q.instances.places[instance], group, values, row)
}

func fingerprint(values *column.Batch, row int) uint64 {
	key := make([]byte, 0, 128)
	for c := range values.Columns {
		if v := &values.Columns[c]; v.IsNull(row) {
			key = append(key, 0)
		} else {
			key = v.Value(row).AppendKey(key)
		}
	}
	hash := fnv.New64a()
	hash.Write(key)
	return hash.Sum64()
}

// RemoveInstances removes instances of a template, and returns how many of them there were.
func (e *Engine) RemoveInstances(query string, ids ...string) (removed int) {
	q := e.byName[query]
	if q == nil || !q.Template {
		return 0
	}
	key := column.NewBatch(column.String)
	var found []int32
	for _, id := range ids {
		key.Reset()
		key.AppendValues(column.StringValue(id))
		if found = q.instances.ids.hashed().Find(key.Columns, 1, found); found[0] != keys.None {
			e.stop(q, found[0])
			q.instances.ids.hashed().Delete(found[0])
			removed++
		}
	}
	if q.instances.ids.count() == 0 {
		q.instances, q.fates, q.reasons = new(instances), nil, nil
		q.compiled.Forget()
	}
	return removed
}

// free gives up an instance's values.
func (t *instances) free(instance int32) {
	p := &t.places[instance]
	t.groups[p.group].values.Free(p.row)
	p.group = noGroup
}

// Instances returns the number of a template's instances, retired ones included, or 1 for any other query.
func (q *Query) Instances() int {
	if !q.Template {
		return 1
	}
	return q.instances.ids.count()
}

// InstanceID returns the id of a template's instance. The bytes are valid until the template next changes.
func (q *Query) InstanceID(instance uint32) []byte {
	if !q.Template {
		return nil
	}
	return q.instances.ids.texts().Text(int(instance))
}

// HasTags reports whether an instance has any tag.
func (q *Query) HasTags(instance uint32) bool {
	return q.Template && q.instances.tagged && q.hasTags(instance)
}

func (q *Query) hasTags(instance uint32) bool {
	for range q.Tags(instance) {
		return true
	}
	return false
}

// Tags yields the name and value of each tag that an instance has.
func (q *Query) Tags(instance uint32) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if !q.Template || !q.instances.tagged || !q.isRunning(int32(instance)) {
			return
		}
		p := q.instances.places[instance]
		g := q.instances.groups[p.group]
		tags := g.values.Columns[len(g.values.Columns)-len(g.tagNames):]
		for i, name := range g.tagNames {
			if !tags[i].IsNull(int(p.row)) && !yield(name, tags[i].Text(int(p.row))) {
				return
			}
		}
	}
}
