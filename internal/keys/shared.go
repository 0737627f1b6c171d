package keys

import "github.com/eddyq/eddyq/internal/column"

// Shared is a table that counts the users of each key, and deletes a key when its last user goes.
type Shared struct {
	*Table
	users []int32
}

// NewShared returns an empty table for keys of the given types.
func NewShared(types ...column.Type) Shared { return Shared{Table: New(types...)} }

// Acquire adds a user of one row of key, and returns its number and whether it is new.
func (s *Shared) Acquire(key []column.Vector, row int) (id int32, isNew bool) {
	id = s.InternRow(key, row)
	if int(id) == len(s.users) {
		s.users = append(s.users, 0)
	}
	s.users[id]++
	return id, s.users[id] == 1
}

// IsLast reports whether a key has one user.
func (s *Shared) IsLast(id int32) bool { return s.users[id] == 1 }

// Release takes away one user of a key.
func (s *Shared) Release(id int32) {
	if s.users[id]--; s.users[id] == 0 {
		s.Delete(id)
	}
}
