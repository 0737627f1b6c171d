package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// A Summary tells a user what a change does, by name.
type Summary struct {
	Created, Replaced, Deleted []string
	Updated                    []string // changed in place, with their state and their readers' kept
	Warnings                   Problems
}

// NoteUpdate adds a name to Updated.
func (s *Summary) NoteUpdate(name string) {
	if at, noted := slices.BinarySearch(s.Updated, name); !noted {
		s.Updated = slices.Insert(s.Updated, at, name)
	}
}

// IsEmpty reports whether no definition changes.
func (s *Summary) IsEmpty() bool {
	return len(s.Created)+len(s.Replaced)+len(s.Updated)+len(s.Deleted) == 0
}

// LogAttrs returns keys and values for a line of the log, with the first few names of each list.
func (s *Summary) LogAttrs() (attrs []any) {
	const most = 10
	add := func(key string, names []string) {
		text := strings.Join(names[:min(len(names), most)], ",")
		if len(names) > most {
			text += fmt.Sprintf(" and %d more", len(names)-most)
		}
		if text != "" {
			attrs = append(attrs, key, text)
		}
	}
	add("created", s.Created)
	add("replaced", s.Replaced)
	add("updated", s.Updated)
	add("deleted", s.Deleted)
	return attrs
}
