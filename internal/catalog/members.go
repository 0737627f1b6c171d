package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// admit puts in the definitions of a draft that has passed, and drops what only their checking needed.
func (c *Catalog) admit(d *draft) {
	c.Sources, c.Windows, c.Limits = append(c.Sources, d.added.Sources...), append(c.Windows, d.added.Windows...), d.rules.Limits
	if c.Sinks = d.sinks; len(c.names) == 0 {
		c.names = d.names
	} else {
		maps.Copy(c.names, d.names)
	}
	for _, s := range d.added.Sources {
		c.serial++
		s.Serial = c.serial
	}
	c.Queries = slices.Grow(c.Queries, len(d.added.Queries))
	for _, q := range d.added.Queries {
		c.serial++
		q.serial, q.index, c.Queries = c.serial, len(c.Queries), append(c.Queries, q)
		for _, input := range q.inputs {
			if input = fold(input); c.readers[input] == nil {
				c.readers[input] = map[*Query]struct{}{}
			}
			c.readers[input][q] = struct{}{}
		}
	}
	for _, q := range d.added.Queries {
		if c.readers[fold(q.Name)] == nil {
			q.prepared = nil
		}
	}
}

// expel takes a query out, in a time that does not depend on how many there are.
func (c *Catalog) expel(q *Query) {
	for _, input := range q.inputs {
		input = fold(input)
		if delete(c.readers[input], q); len(c.readers[input]) == 0 {
			delete(c.readers, input)
		}
	}
	delete(c.names, fold(q.Name))
	last := len(c.Queries) - 1
	c.Queries[last].index, c.Queries[q.index] = q.index, c.Queries[last]
	c.Queries = slices.Delete(c.Queries, last, last+1)
}

func bySerial(a, b *Query) int { return cmp.Compare(a.serial, b.serial) }

// InOrder returns the queries in the order of their definition.
func (c *Catalog) InOrder() []*Query {
	ordered := slices.Clone(c.Queries)
	slices.SortFunc(ordered, bySerial)
	return ordered
}

// readersOf returns the windows and queries that name something, in the order of their definition.
func (c *Catalog) readersOf(name string) (readers []definition) {
	if s := c.Source(name); s != nil {
		for _, w := range c.Windows {
			if w.Plan.Stream == s.Stream {
				readers = append(readers, definition{window: w})
			}
		}
	}
	for _, q := range slices.SortedFunc(maps.Keys(c.readers[fold(name)]), bySerial) {
		readers = append(readers, definition{query: q})
	}
	return readers
}

// inUse returns the refusal to remove something, if it has readers.
func inUse(def definition, readers []definition) error {
	if len(readers) == 0 {
		return nil
	}
	who := strconv.Quote(readers[0].name())
	if len(readers) > 1 {
		who += fmt.Sprintf(" and %d more", len(readers)-1)
	}
	kind, _ := def.describe()
	return refusef(ErrInUse, Position{}, "the %s %q is read by %s: %v", kind, def.name(), who, ErrInUse)
}

// RemoveQuery removes a query or a view that no other reads, and frees its name.
func (c *Catalog) RemoveQuery(name string) error {
	q := c.Query(name)
	if q == nil {
		if kind := c.Kind(name); kind != "" {
			return fmt.Errorf("%q is a %s, not a query", name, kind)
		}
		return fmt.Errorf("there is no query named %q", name)
	}
	if err := inUse(definition{query: q}, c.readersOf(name)); err != nil {
		return err
	}
	c.expel(q)
	return nil
}
