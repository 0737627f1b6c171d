package rulefile

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Body is what problems call the text of a request.
const Body = "body"

var entryHints = map[string]string{
	"stream": "write {columns: {NAME: TYPE, …}}",
	"table":  "write {columns: {NAME: TYPE, …}}",
	"window": "write {stream: STREAM, window: ROWS 100}",
	"query":  `write {"sql": "SELECT …"}`,
	"view":   `write {"sql": "SELECT …"}`,
}

// ParseEntry reads one definition that came in a request, as YAML or JSON: what a rule file has for one stream,
// table, window, query or view (the kind). It may repeat its name, and may name no file.
func ParseEntry(kind, name string, text []byte, limits Limits) (*Rules, Problems) {
	d := &decoder{loader: newLoader(limits), file: newFile(Body, "", text)}
	d.live = true
	if root := d.soleMapping(kind); root != nil {
		d.declare(kind, name, root)
	}
	return d.finish()
}

func (d *decoder) soleMapping(kind string) *yaml.Node {
	roots := slices.DeleteFunc(d.syntax(), isNull)
	switch {
	case d.errors > 0:
	case len(roots) == 0:
		d.fail(Place{d.file, 1, 1}, "the definition is empty", entryHints[kind])
	case len(roots) > 1:
		d.fail(d.place(roots[1]), "a second YAML document follows the definition", "send one "+kind+" at a time")
	case d.checkExpansion(roots) && d.is(roots[0], yaml.MappingNode, "a "+kind, entryHints[kind]):
		return roots[0]
	}
	return nil
}

func (d *decoder) declare(kind, name string, root *yaml.Node) {
	// What the service tells of a definition may be edited and sent back.
	for i := len(root.Content) - 2; i >= 0; i -= 2 {
		if key := root.Content[i].Value; key == "state" || key == "status" {
			root.Content = slices.Delete(root.Content, i, i+2)
		}
	}
	key := d.takeName(root, name)
	if !d.validName(key) {
		return
	}
	switch kind {
	case "stream":
		d.declareSource(entry{key, root}, &streamSection)
	case "table":
		d.declareSource(entry{key, root}, &tableSection)
	case "window":
		d.declareWindow(entry{key, root})
	default:
		scalar := func(value string) *yaml.Node {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: int(key.line), Column: int(key.column)}
		}
		root.Content = append(root.Content, scalar("name"), scalar(key.Value))
		if kind == "view" {
			d.declareQuery(root, &viewSection)
		} else {
			d.declareQuery(root, &querySection)
		}
	}
}

// takeName removes the name from a definition, if it has one, and checks it against the one that it must have.
func (d *decoder) takeName(root *yaml.Node, name string) Text {
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value != "name" {
			continue
		}
		written, ok := d.text(entry{Text{"name", d.place(root.Content[i])}, target(root.Content[i+1])})
		if ok && !strings.EqualFold(written.Value, name) {
			d.fail(written.Place, fmt.Sprintf("the name is %s here, and %s in the path", Quote(written.Value), Quote(name)), "leave it out here")
		}
		root.Content = slices.Delete(root.Content, i, i+2)
		break
	}
	return Text{name, d.place(root)}
}

// Unwritten returns a function that makes Texts for a definition whose file is gone, so that it can be checked
// again. Their problems call the file name.
func Unwritten(name string) func(value string) Text {
	at := Place{&file{name: name, script: true}, 1, 1}
	return func(value string) Text { return Text{value, at} }
}
