package predindex

import (
	"bytes"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
)

// prefixes are the patterns of starts_with and LIKE 'text%', in a trie with a run of bytes on each edge.
// One walk down it finds every prefix of a string.
type prefixes struct{ root trie }

type trie struct {
	edge     []byte // from the parent
	id       int32  // of the pattern that ends here, or keys.None
	firsts   []byte // the first byte of each child's edge
	children []*trie
}

func newPrefixes() *prefixes { return &prefixes{root: trie{id: keys.None}} }

func (p *prefixes) encode(pattern []byte, _ *term, constants []column.Vector, i int) ([]byte, bool) {
	return append(pattern, constants[0].Text(i)...), !constants[0].IsNull(i)
}

func (p *prefixes) add(id int32, pattern []byte) {
	node := &p.root
	for len(pattern) > 0 {
		at := bytes.IndexByte(node.firsts, pattern[0])
		if at < 0 {
			at = len(node.children)
			node.firsts = append(node.firsts, pattern[0])
			node.children = append(node.children, &trie{edge: bytes.Clone(pattern), id: keys.None})
		}
		child, common := node.children[at], 0
		for common < min(len(child.edge), len(pattern)) && child.edge[common] == pattern[common] {
			common++
		}
		if common < len(child.edge) {
			fork := &trie{edge: child.edge[:common], id: keys.None, firsts: []byte{child.edge[common]}, children: []*trie{child}}
			child.edge, node.children[at], child = child.edge[common:], fork, fork
		}
		node, pattern = child, pattern[common:]
	}
	node.id = id
}

func (p *prefixes) remove(_ int32, pattern []byte) { p.root.remove(pattern) }

// remove forgets a pattern below t, and the nodes that led only to it.
func (t *trie) remove(pattern []byte) {
	if len(pattern) == 0 {
		t.id = keys.None
		return
	}
	at := bytes.IndexByte(t.firsts, pattern[0])
	child := t.children[at]
	if child.remove(pattern[len(child.edge):]); child.id == keys.None && len(child.children) == 0 {
		t.firsts, t.children = slices.Delete(t.firsts, at, at+1), slices.Delete(t.children, at, at+1)
	}
}

func (p *prefixes) finder([]uint64, func(int32) []byte) finder { return p }

func (p *prefixes) match(ids []int32, values *column.Vector, i int, _ *worker) ([]int32, eddy.Work) {
	work := eddy.Work{Cost: 2 * lookupCost}
	for node, text := &p.root, values.Text(i); ; text = text[len(node.edge):] {
		if node.id != keys.None {
			ids = append(ids, node.id)
		}
		if len(text) == 0 {
			return ids, work
		}
		at := bytes.IndexByte(node.firsts, text[0])
		if at < 0 || !bytes.HasPrefix(text, node.children[at].edge) {
			return ids, work
		}
		node = node.children[at]
	}
}

func (p *prefixes) test(_ int32, pattern []byte, values *column.Vector, i int, _ *worker) (bool, float64) {
	return !values.IsNull(i) && bytes.HasPrefix(values.Text(i), pattern), lookupCost
}
