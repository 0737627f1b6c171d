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

// Templates returns the names of the templates, in order.
func (c *Catalog) Templates() (names []string) {
	for _, def := range c.names {
		if def.query != nil && def.query.IsTemplate() {
			names = append(names, def.name())
		}
	}
	slices.Sort(names)
	return names
}

// ReadBy returns how many queries name something in their SQL.
func (c *Catalog) ReadBy(name string) int { return len(c.readers[fold(name)]) }

// Names returns up to most names of one kind, for suggestions, and whether those are all. Views count as queries too.
func (c *Catalog) Names(kind string, most int) (names []string, all bool) {
	looked := 0
	for def := range c.all() {
		if def.query != nil && kind != "query" && kind != "view" {
			break
		}
		if is, _ := def.describe(); is == kind || kind == "query" && def.query != nil {
			names = append(names, def.name())
		}
		if looked++; looked == most {
			return names, false
		}
	}
	return names, true
}
