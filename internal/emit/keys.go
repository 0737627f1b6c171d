package emit

import (
	"iter"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
)

// Keys numbers the distinct values of some columns within each owner, for operators that keep state by key.
// It lists each owner's keys, so that an instance's state can go when the instance does.
type Keys struct {
	columns []int
	table   *keys.Table
	links   []keyLink
	newest  map[Owner]int32

	key        []column.Vector // the columns, and then the owner
	rows       []int32
	ids, fresh []int32
}

type keyLink struct {
	older, newer int32
	inUse        bool
}

// NewKeys returns an empty table for some columns of rows with the given types.
func NewKeys(types []column.Type, columns []int) *Keys {
	keyTypes := make([]column.Type, 0, len(columns)+1)
	for _, c := range columns {
		keyTypes = append(keyTypes, types[c])
	}
	keyTypes = append(keyTypes, column.Int)
	return &Keys{columns: columns, table: keys.New(keyTypes...), newest: map[Owner]int32{}, key: column.NewBatch(keyTypes...).Columns}
}

// Len returns the number of keys.
func (k *Keys) Len() int { return k.table.Len() }

// Limit returns a number that is above every key's.
func (k *Keys) Limit() int { return k.table.Limit() }

// Values returns the columns of the keys, each key at the row of its number.
func (k *Keys) Values() []column.Vector { return k.table.Keys().Columns[:len(k.columns)] }

// Owner returns a key's owner.
func (k *Keys) Owner(id int32) Owner { return Owner(k.table.Keys().Columns[len(k.columns)].Words[id]) }

// Has reports whether a number is in use.
func (k *Keys) Has(id int32) bool { return k.links[id].inUse }

// Intern returns the key of each of a buffer's results, and those keys that are new. Both last until the next call.
func (k *Keys) Intern(b *Buffer) (ids, fresh []int32) {
	k.gather(b)
	k.ids, k.fresh = k.table.Intern(k.key, len(b.List), k.ids), k.fresh[:0]
	for _, id := range k.ids {
		if k.link(id) {
			k.fresh = append(k.fresh, id)
		}
	}
	return k.ids, k.fresh
}

// gather leaves the key of each of a buffer's results in k.key.
func (k *Keys) gather(b *Buffer) {
	owners := &k.key[len(k.columns)]
	owners.Resize(column.Int, len(b.List))
	k.rows = k.rows[:0]
	for i := range b.List {
		owners.Words[i], k.rows = uint64(b.List[i].Owner()), append(k.rows, b.List[i].Row)
	}
	for i, c := range k.columns {
		k.key[i].Gather(&b.Rows.Columns[c], k.rows)
	}
}

// Sole returns an owner's one key where there are no columns, and whether it is new.
func (k *Keys) Sole(owner Owner) (id int32, isNew bool) {
	k.key[0].Reset(column.Int)
	k.key[0].AppendWord(uint64(owner))
	id = k.table.InternRow(k.key, 0)
	return id, k.link(id)
}

// link puts a key in its owner's list, and reports whether it was not there.
func (k *Keys) link(id int32) bool {
	if int(id) == len(k.links) {
		k.links = append(k.links, keyLink{})
	} else if k.links[id].inUse {
		return false
	}
	owner := k.Owner(id)
	k.links[id] = keyLink{older: keys.None, newer: keys.None, inUse: true}
	if older, has := k.newest[owner]; has {
		k.links[id].older, k.links[older].newer = older, id
	}
	k.newest[owner] = id
	return true
}

// Delete removes a key.
func (k *Keys) Delete(id int32) {
	l := k.links[id]
	if l.older != keys.None {
		k.links[l.older].newer = l.newer
	}
	switch {
	case l.newer != keys.None:
		k.links[l.newer].older = l.older
	case l.older != keys.None:
		k.newest[k.Owner(id)] = l.older
	default:
		delete(k.newest, k.Owner(id))
	}
	k.links[id].inUse = false
	k.table.Delete(id)
}

// Size estimates the bytes that the keys in use take, with some more for each.
func (k *Keys) Size(more int) int {
	return k.Len() * (more + 12 + k.table.Size()/max(k.Limit(), 1))
}

// Weigh shares out a number of bytes among the owners, by their keys. With counts, a key also weighs as many as it counts.
func (k *Keys) Weigh(bytes int, counts func(id int32) int, add func(Owner, int)) {
	weight := func(id int32) int {
		if counts == nil {
			return 1
		}
		return 1 + counts(id)
	}
	total := 0
	for id := range int32(len(k.links)) {
		if k.Has(id) {
			total += weight(id)
		}
	}
	for id := range int32(len(k.links)) {
		if k.Has(id) {
			add(k.Owner(id), bytes/total*weight(id))
		}
	}
}

// Of yields an owner's keys. Each may be deleted as it comes.
func (k *Keys) Of(owner Owner) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id, has := k.newest[owner]; has && yield(id); has = id != keys.None {
			id = k.links[id].older
		}
	}
}

// Count returns the number of an owner's keys.
func (k *Keys) Count(owner Owner) (n int) {
	for range k.Of(owner) {
		n++
	}
	return n
}

// Extend lengthens a list of state to one element for each key number.
func Extend[T any](list []T, limit int) []T {
	if limit > len(list) {
		return append(list, make([]T, limit-len(list))...)
	}
	return list
}
