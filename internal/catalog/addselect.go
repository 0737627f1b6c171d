package catalog

import "github.com/eddyq/eddyq/queries/rulefile"

// AddSelect is [Catalog.Add] for a text that [Catalog.CheckSelect] passes.
func (c *Catalog) AddSelect(file, name, sql string) (*Addition, Problems) {
	if q, problems := c.CheckSelect(file, name, sql); q == nil {
		return nil, problems
	}
	return c.add(rulefile.ParseSelect(file, name, sql, c.Limits))
}
