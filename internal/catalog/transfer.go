package catalog

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads an edit, with the files that it holds.
func (e *Edit) Transfer(c *snap.Coder) {
	snap.Int(c, &e.Verb)
	c.Bool(&e.Force)
	c.String(&e.Kind)
	c.String(&e.Name)
	c.Bool(&e.Force)
	if snap.Numbers(c, &e.Text); e.Verb != Reload {
		return
	}
	if c.Reading() {
		e.Files = new(Snapshot)
	}
	c.String(&e.Files.Path)
	c.String(&e.Files.WorkDir)
	snap.Map(c, &e.Files.Texts, func(path *string, text *[]byte) {
		c.String(path)
		snap.Numbers(c, text)
	})
	snap.Map(c, &e.Files.Matches, func(glob *string, paths *[]string) {
		c.String(glob)
		snap.List(c, paths, c.String)
	})
	snap.Map(c, &e.Files.Identities, func(path, identity *string) {
		c.String(path)
		c.String(identity)
	})
}
