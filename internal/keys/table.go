// Package keys numbers the distinct values of some columns. Hash indexes, partitions and groups all keep
// their state in flat arrays under these numbers, so this is the engine's one hash table.
package keys

import (
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// None is the number of a key that is not in the table.
const None = -1

// step bounds the scratch, and what is fetched ahead.
const step = 1024

// A Table gives each key a small number, and reuses the numbers of deleted keys. NULL is a value like any
// other. Numbers depend only on the order of the calls, never on the hash function's seed.
type Table struct {
	keys  *column.Pool
	cells []cell // open addressing, at most half full
	shift uint
	own   Finder
}

// A Finder is the memory for searching tables. Goroutines may search one table at once, each with its own.
type Finder struct {
	prints  []fingerprint
	fetched int32
}

// A cell holds a key's fingerprint, which for most keys of one column is the key itself.
type cell struct {
	word uint64
	tag  uint32
	next int32 // 1 + the key's number; 0 in an empty cell
}

func (c *cell) print() fingerprint { return fingerprint{c.word, c.tag} }

// New returns an empty table for keys of the given types. With no types there is one possible key.
func New(types ...column.Type) *Table {
	t := &Table{keys: column.NewPool(types...)}
	t.resize(4)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.keys.Live() }

// Limit returns a number that is above every key's.
func (t *Table) Limit() int { return t.keys.Len }

// Keys returns the keys, each at the row of its number.
func (t *Table) Keys() *column.Batch { return &t.keys.Batch }

// Size returns the bytes of memory that t holds.
func (t *Table) Size() int { return t.keys.Size() + 16*len(t.cells) }

// Find returns the number of each of the first n rows of key, or None, reusing ids.
func (t *Table) Find(key []column.Vector, n int, ids []int32) []int32 {
	return t.own.Find(t, key, n, ids)
}

// Find is [Table.Find], and only reads the table.
func (f *Finder) Find(t *Table, key []column.Vector, n int, ids []int32) []int32 {
	ids = slices.Grow(ids[:0], n)[:n]
	for row, print := range f.fetch(t, key, 0, n) {
		ids[row] = t.seek(print, key, row).next - 1
	}
	return ids
}

// Intern is like Find, but adds the keys that are missing.
func (t *Table) Intern(key []column.Vector, n int, ids []int32) []int32 {
	ids = slices.Grow(ids[:0], n)[:n]
	for from := 0; from < n; from += step {
		for i, print := range t.own.fetch(t, key, from, min(from+step, n)) {
			ids[from+i] = t.intern(print, key, from+i)
		}
	}
	return ids
}

// InternRow returns the number of one row of key, which it adds if need be.
func (t *Table) InternRow(key []column.Vector, row int) int32 {
	t.own.prints = fingerprints(key, row, row+1, t.own.prints)
	return t.intern(t.own.prints[0], key, row)
}

// Reserve makes room for n more keys at once.
func (t *Table) Reserve(n int) {
	if need := 2 * (t.Len() + n); need > len(t.cells) {
		t.resize(1 << bits.Len(uint(need-1)))
	}
}

// fetch returns the fingerprints of rows [from, to) of key. It reads the home of each, in a table that has outgrown the cache.
// These loads depend on no branch, so their misses overlap, where those of the searches would come one by one.
func (f *Finder) fetch(t *Table, key []column.Vector, from, to int) []fingerprint {
	if f.prints = fingerprints(key, from, to, f.prints); len(t.cells) >= 1<<15 {
		var sum int32
		for _, print := range f.prints {
			sum += t.cells[t.home(print)].next
		}
		f.fetched = sum
	}
	return f.prints
}

func (t *Table) intern(print fingerprint, key []column.Vector, row int) int32 {
	c := t.seek(print, key, row)
	if c.next != 0 {
		return c.next - 1
	}
	id := t.keys.Add(key, row)
	*c = cell{print.word, print.tag, id + 1}
	if 2*t.Len() > len(t.cells) {
		t.resize(2 * len(t.cells))
	}
	return id
}

// Delete removes the key with the given number.
func (t *Table) Delete(id int32) {
	t.own.prints = fingerprints(t.keys.Columns, int(id), int(id)+1, t.own.prints)
	mask := len(t.cells) - 1
	hole := t.home(t.own.prints[0])
	for t.cells[hole].next != id+1 {
		hole = (hole + 1) & mask
	}
	// Pull back each later cell of the run whose search would otherwise stop at the hole.
	for at := (hole + 1) & mask; t.cells[at].next != 0; at = (at + 1) & mask {
		if (at-t.home(t.cells[at].print()))&mask >= (at-hole)&mask {
			t.cells[hole], hole = t.cells[at], at
		}
	}
	t.cells[hole] = cell{}
	t.keys.Free(id)
}

// Clear removes every key, and keeps the memory.
func (t *Table) Clear() {
	clear(t.cells)
	t.keys.Clear()
}

func (t *Table) home(print fingerprint) int { return int(print.hash() >> (t.shift & 63)) }

// seek returns the cell that holds a row of key, or the empty cell where it belongs.
func (t *Table) seek(print fingerprint, key []column.Vector, row int) *cell {
	for at := t.home(print); ; at = (at + 1) & (len(t.cells) - 1) {
		c := &t.cells[at]
		if c.next == 0 || c.print() == print && (print.isExact() || t.holds(c.next-1, key, row)) {
			return c
		}
	}
}

func (t *Table) holds(id int32, key []column.Vector, row int) bool {
	for c := range key {
		if !column.Same(&t.keys.Columns[c], int(id), &key[c], row) {
			return false
		}
	}
	return true
}

func (t *Table) resize(size int) {
	old := t.cells
	t.cells, t.shift = make([]cell, size), uint(64-bits.TrailingZeros(uint(size)))
	for _, c := range old {
		if c.next != 0 {
			at := t.home(c.print())
			for t.cells[at].next != 0 {
				at = (at + 1) & (size - 1)
			}
			t.cells[at] = c
		}
	}
}
