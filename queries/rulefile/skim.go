package rulefile

import (
	"bytes"
	"iter"
	"slices"

	"gopkg.in/yaml.v3"
)

// The YAML parser takes longer over a query than checking its SQL does, and keeps a kilobyte of nodes for it. So in a
// list of queries, each run of simple items (see [lister]) is cut out, and read later, an item at a time.
//
// Whether a line is an item depends on all that is above it: it may be inside a string. That is left to the parser.
// It gets "- {}" in the place of each run, on the same line, and must find just that in a list of queries.
// If it does not, or meets any error, it gets the whole file instead.

// A stretch is a run of simple items.
type stretch struct {
	from, to     int // bytes of the file
	line, indent int // of the first item's dash
}

// skim is [decoder.syntax] for a file with simple items, which it leaves in d.stretches. Otherwise it returns nil.
func (d *decoder) skim() []*yaml.Node {
	rest, stretches := cutStretches(d.file.text)
	if len(stretches) == 0 {
		return nil
	}
	roots, _, err := parseYAML(rest)
	if err != nil {
		return nil
	}
	found := map[*yaml.Node]stretch{}
	for item := range listedQueries(roots) {
		if len(found) == len(stretches) {
			break
		}
		next := stretches[len(found)]
		if item.Line == next.line && item.Column == next.indent+len("- {") && item.Kind == yaml.MappingNode {
			found[item] = next
		}
	}
	if len(found) < len(stretches) {
		return nil
	}
	d.stretches = found
	return roots
}

// cutStretches returns a text less its stretches, with everything else on the line that it was on.
func cutStretches(text []byte) (rest []byte, stretches []stretch) {
	l := lister{text: text, line: 1}
	for listing := false; l.at < len(text); {
		s := stretch{from: l.at, line: l.line, indent: l.spaces()}
		for listing && l.item(s.indent) {
			s.to = l.at
		}
		if s.to > 0 {
			stretches = append(stretches, s)
			rest = append(append(rest, text[s.from:s.from+s.indent]...), "- {}"...)
			rest = append(rest, bytes.Repeat([]byte("\n"), l.line-s.line)...)
			continue
		}
		line := l.nextLine()
		if rest = append(rest, line...); isLetter(line[0]) {
			listing = bytes.HasPrefix(line, []byte("queries:"))
		}
	}
	return rest, stretches
}

// listedQueries yields the items of the block lists of queries that no alias can name.
func listedQueries(roots []*yaml.Node) iter.Seq[*yaml.Node] {
	isBare := func(n *yaml.Node, kind yaml.Kind) bool { return n.Kind == kind && n.Style == 0 && n.Anchor == "" }
	return func(yield func(*yaml.Node) bool) {
		for _, root := range roots {
			if !isBare(root, yaml.MappingNode) {
				continue
			}
			for pair := range slices.Chunk(root.Content, 2) {
				if pair[0].Value == "queries" && isBare(pair[1], yaml.SequenceNode) {
					for _, item := range pair[1].Content {
						if !yield(item) {
							return
						}
					}
				}
			}
		}
	}
}

// items yields the items of a list, with those that were cut out of it. One of those lasts only until the next.
func (d *decoder) items(list *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		l := &lister{text: d.file.text, builds: true}
		for _, item := range list.Content {
			s, isCut := d.stretches[item]
			if !isCut && !yield(item) {
				return
			}
			for l.at, l.line = s.from, s.line; l.at < s.to && l.item(s.indent); {
				if !yield(&l.mapping) {
					return
				}
			}
		}
	}
}
