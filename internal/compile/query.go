package compile

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Query is a registered query's hold on the graph. An ordinary query keeps no plan, only its members' numbers.
type Query struct {
	name     string
	id       uint32
	root     *Node // an ordinary query's
	holds    []hold
	born     []*birth // by instance, as far as any has one
	template *template
}

// A template keeps what it needs to take more instances.
type template struct {
	width    int // holds for each instance
	windows  map[windowKey]*standing
	variants map[variantKey]*variant
	byID     []*variant // nil where a number is free
	of       []uint32   // by instance: its variant
}

// Instances share a variant if their parameters have the same types, and their windows the same lengths.
type variantKey struct {
	plan    *plan.Query
	lengths string
}

// name tells a template's variants apart without their plans.
func (k variantKey) name() string {
	var name []byte
	for _, p := range k.plan.Params {
		name = append(name, byte(p.Type))
	}
	return string(name) + k.lengths
}

type variant struct {
	born    *birth
	key     variantKey
	id      uint32
	circuit *circuit
	windows []windowKey
	pins    []pin
	users   int
}

// Register adds a query, whose results will carry id. An ordinary query has the one instance 0, and a template none yet.
func (g *Graph) Register(p *plan.Query, id uint32) (*Query, error) {
	if err := g.checkSources(p); err != nil {
		return nil, err
	}
	q, past := &Query{name: p.Name, id: id}, g.past.query(id)
	if p.Template {
		q.template = &template{width: len(p.Root.Inputs), windows: map[windowKey]*standing{}, variants: map[variantKey]*variant{}}
		for key, floor := range past.standing {
			q.template.windows[windowKey(key)] = &standing{floor: floor}
		}
		// Its windows fill from now on, for the instances to come. With NULLs, those whose lengths are parameters stay empty.
		nulls := make([]column.Value, len(p.Params))
		for i, param := range p.Params {
			nulls[i] = column.Null(param.Type)
		}
		g.variant(q, p, lengthParams(p), nulls).users++
		return q, nil
	}
	g.conceive(past.birth(0))
	w := wiring{graph: g, plain: p.Plain}
	c := w.circuit(p.Root, nil)
	if w.began != nil {
		g.floors[q.name] = w.began
	}
	q.root = c.node
	q.root.users++
	g.bindRoot(q, c, &column.Batch{Len: 1}, []int32{0})
	return q, nil
}

func (g *Graph) checkSources(p *plan.Query) (err error) {
	p.Root.Walk(func(b *plan.Block) {
		for _, item := range b.Items {
			_, isNode := item.Source.(*plan.Node)
			if _, isKept := g.materialized[item.Of]; !isNode && g.declared[item.Source] == nil || item.Of != nil && !isKept {
				err = fmt.Errorf("query %s reads a stream, a table or a window that has not been added", p.Name)
			}
		}
	})
	return err
}

// lengthParams returns the parameters that are the lengths of windows.
func lengthParams(p *plan.Query) (indexes []int) {
	for _, slide := range p.Root.Periods {
		indexes = slide.Params(indexes)
	}
	p.Root.Walk(func(b *plan.Block) {
		for i := range b.Items {
			indexes = b.Items[i].Window.Params(indexes)
		}
	})
	return indexes
}

func (g *Graph) variant(q *Query, p *plan.Query, lengths []int, params []column.Value) *variant {
	t := q.template
	var name []byte
	for _, i := range lengths {
		name = params[i].AppendKey(name)
	}
	key := variantKey{p, string(name)}
	if t.variants[key] == nil {
		g.conceive(g.past.query(q.id).variants[key.name()].born)
		w := wiring{graph: g, params: params, plain: p.Plain, standing: t.windows}
		v := &variant{key: key, circuit: w.circuit(p.Root, nil)}
		v.windows, v.pins = w.windows, g.pin(w.inner)
		v.circuit.node.users++
		t.variants[key], v.id, v.born = v, g.variantID(q, v), g.bear()
	}
	return t.variants[key]
}

// AddInstances adds to a template an instance for each row of params, under numbers that are not in use.
func (g *Graph) AddInstances(q *Query, p *plan.Query, params *column.Batch, instances []int32) {
	lengths, past := lengthParams(p), g.past.query(q.id)
	for _, rows := range past.splitByBirth(groupRows(params, lengths), instances) {
		subset, numbers := params, instances
		if len(rows) < params.Len {
			subset, numbers = column.NewBatch(params.Types()...), make([]int32, len(rows))
			subset.AppendRows(params, rows)
			for i, row := range rows {
				numbers[i] = instances[row]
			}
		}
		t := q.template
		v := g.variant(q, p, lengths, subset.Row(0))
		v.users += len(numbers)
		t.of = emit.Extend(t.of, int(slices.Max(numbers))+1)
		for _, instance := range numbers {
			t.of[instance] = v.id
		}
		g.conceive(past.birth(numbers[0]))
		g.bindRoot(q, v.circuit, subset, numbers)
	}
}

// groupRows returns the rows of a batch that have each distinct value of some columns.
func groupRows(batch *column.Batch, columns []int) (groups [][]int32) {
	if len(columns) == 0 && batch.Len > 0 {
		all := make([]int32, batch.Len)
		for row := range all {
			all[row] = int32(row)
		}
		return [][]int32{all}
	}
	key := column.Batch{}
	for _, c := range columns {
		key.Columns = append(key.Columns, batch.Columns[c])
	}
	for row, id := range keys.New(key.Types()...).Intern(key.Columns, batch.Len, nil) {
		groups = emit.Extend(groups, int(id)+1)
		groups[id] = append(groups[id], int32(row))
	}
	return groups
}

func (g *Graph) bindRoot(q *Query, c *circuit, params *column.Batch, instances []int32) {
	slots, width := make([]predindex.Slot, len(instances)), len(c.wires)
	for i, instance := range instances {
		slots[i] = predindex.Slot{Query: q.id, Instance: uint32(instance)}
	}
	limit := int(slices.Max(instances)) + 1
	q.holds = emit.Extend(q.holds, limit*width)
	b := binding{graph: g, params: params}
	for input, w := range c.wires {
		b.bind(c, input, nil, slots)
		for _, slot := range slots {
			q.holds[int(slot.Instance)*width+input] = hold{w.family.id, slot.Member}
		}
	}
	if born := g.bear(); born != nil || q.born != nil {
		q.born = emit.Extend(q.born, limit)
		for _, instance := range instances {
			q.born[instance] = born
		}
	}
}

// Root returns the node that gives an instance's results.
func (q *Query) Root(instance int32) *Node {
	if t := q.template; t != nil {
		return t.byID[t.of[instance]].circuit.node
	}
	return q.root
}

// Roots returns the nodes that give the query's results, each once.
func (q *Query) Roots() (roots []*Node) {
	if q.template == nil {
		if q.root != nil {
			roots = append(roots, q.root)
		}
		return roots
	}
	seen := map[*Node]bool{}
	for _, v := range q.template.byID {
		if v != nil && !seen[v.circuit.node] {
			seen[v.circuit.node], roots = true, append(roots, v.circuit.node)
		}
	}
	return roots
}

// Forget gives back the memory of a template that has no instances.
func (q *Query) Forget() { q.holds, q.born, q.template.of = nil, nil, nil }

func (q *Query) holdsOf(instance int32) []hold {
	if t := q.template; t != nil {
		return q.holds[int(instance)*t.width:][:t.width]
	}
	return q.holds
}

// RemoveInstance removes one of a template's instances, or the one instance of an ordinary query.
func (g *Graph) RemoveInstance(q *Query, instance int32) {
	for _, h := range q.holdsOf(instance) {
		g.release(h)
	}
	q.Root(instance).close(emit.OwnerOf(q.id, uint32(instance)))
	t := q.template
	if t == nil {
		g.releaseRoot(q.root)
		q.root = nil
		return
	}
	v := t.byID[t.of[instance]]
	if v.users--; v.users == 0 {
		g.dropVariant(t, v)
	}
}

func (g *Graph) dropVariant(t *template, v *variant) {
	delete(t.variants, v.key)
	t.byID[v.id] = nil
	for _, p := range v.pins {
		g.releaseLane(p.node, p.lane)
	}
	for _, key := range v.windows {
		if t.windows[key].users--; t.windows[key].users == 0 {
			delete(t.windows, key)
		}
	}
	g.releaseRoot(v.circuit.node)
}

func (g *Graph) releaseRoot(n *Node) {
	if n.users--; n.users == 0 {
		g.unswept = true
	}
}

// Unregister removes a query whose instances have been removed.
func (g *Graph) Unregister(q *Query) {
	delete(g.floors, q.name)
	if q.template != nil {
		for _, v := range q.template.variants {
			g.dropVariant(q.template, v)
		}
	}
}
