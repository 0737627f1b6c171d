package rulefile

import "gopkg.in/yaml.v3"

// checkExpansion reports whether the file is within its limit once aliases are replaced by what they stand
// for. That bounds the work of reading it. The sum is taken without expanding anything.
func (d *decoder) checkExpansion(roots []*yaml.Node) bool {
	limit := d.rules.Limits.RuleFileSize
	hint := "raise rule_file_size under limits"
	if len(d.file.text) > limit {
		d.fail(Place{d.file, 1, 1}, "the file is larger than the limit of "+formatSize(limit), hint)
		return false
	}
	room := limit - len(d.file.text)
	anchored := map[*yaml.Node]int{}
	var measure func(n *yaml.Node) (size int, ok bool)
	measure = func(n *yaml.Node) (int, bool) {
		if n.Kind == yaml.AliasNode {
			size, complete := anchored[n.Alias]
			switch alias := Quote("*" + n.Value); {
			case !complete:
				d.fail(d.place(n), alias+" is inside its own anchor", "")
			case size > room:
				d.fail(d.place(n), alias+" expands the file past the limit of "+formatSize(limit), hint)
			default:
				room -= size
				return size, true
			}
			return 0, false
		}
		total := len(n.Value) + len(", ")
		for _, child := range n.Content {
			size, ok := measure(child)
			if !ok {
				return 0, false
			}
			total += size
		}
		if n.Anchor != "" {
			anchored[n] = total
		}
		return total, true
	}
	_, ok := measure(&yaml.Node{Content: roots})
	return ok
}
