package catalog

import "slices"

// Page returns the first names of one kind that match and come after a name, ignoring case, and whether there are more.
func (c *Catalog) Page(kind, after string, size int, matches func(name string) bool) (names []string, more bool) {
	after = fold(after)
	trim := func() {
		slices.Sort(names)
		more, names = more || len(names) > size, names[:min(len(names), size)]
	}
	for name, def := range c.names {
		if name <= after || more && name > names[size-1] {
			continue
		}
		if is, _ := def.describe(); is == kind && matches(name) {
			if names = append(names, name); len(names) > 2*size {
				trim()
			}
		}
	}
	trim()
	return names, more
}

// ReadBy returns how many queries name something in their SQL.
func (c *Catalog) ReadBy(name string) int { return len(c.readers[fold(name)]) }
