package queries

import (
	"sync"
	"sync/atomic"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Prepared is a query that has passed every check. Its methods are safe for concurrent use.
type Prepared struct {
	Params   []Param       // in the order of their first use; none unless it is a template
	IsStream bool          // whether its results are a stream, rather than a relation
	Sources  []plan.Source // the streams and tables that it reads, directly or not, each once

	// ArrivalWindows lists its time windows over streams that are stamped on arrival.
	ArrivalWindows []ArrivalWindow

	query    *plan.Query // for each Param's Type
	rules    [][]rule    // for each Param
	variants *variants   // nil unless a Param is a Number
	periodic bool
	source   atomic.Pointer[plan.Node] // what other queries read, once one does
}

// A Param is a parameter of a template. One named "id" stands for the instance's id, read as its Type.
type Param struct {
	Name   string // as first written, without the colon; names ignore case
	Type   column.Type
	Number bool   // each value is an Int or a Double, as written; Type is then Double
	Offset int    // of its first use
	Text   int    // which of several texts that is in
	Option string // "alert.for" or "throttle.every" if that is its only use
}

// An ArrivalWindow is a window that measures time over a stream with no time column.
type ArrivalWindow struct {
	Stream      *plan.Stream
	Offset, End int // of the window, in the text
	Text        int // which of several texts
}

// variants makes and keeps a template's plans for Int values of its Numbers.
type variants struct {
	input input // with no tree: the text is parsed again for each plan
	mutex sync.Mutex
	plans map[string]*plan.Query // by the type of each parameter
	amend func(*plan.Query)
}

func (c *checker) prepared(query *plan.Query) *Prepared {
	p := &Prepared{IsStream: query.Root.IsStream(), Sources: c.sources, ArrivalWindows: c.arrivalWindows, query: query, periodic: c.periodic}
	for i := range p.ArrivalWindows {
		w := &p.ArrivalWindows[i]
		w.Text, w.Offset, w.End = c.locate(w.Offset, w.End)
	}
	for i, param := range c.params {
		name := c.tree.Params[i]
		number := param.typ == column.Double && param.uses > param.usesAsDouble
		found := Param{Name: name.Text, Type: param.typ, Number: number}
		if found.Text, found.Offset, _ = c.locate(name.Offset, name.End); !name.Written() {
			found.Option = c.periodOption()
		}
		p.Params = append(p.Params, found)
		p.rules = append(p.rules, param.rules)
		if number && p.variants == nil {
			p.variants = &variants{input: c.input, plans: make(map[string]*plan.Query)}
			p.variants.input.tree = cql.Tree{}
		}
	}
	return p
}

// asSource returns the root of a query that is not a template, under its name. All its readers get the same node.
func (p *Prepared) asSource() *plan.Node {
	if p.source.Load() == nil {
		named := *p.query.Root
		named.Name = p.query.Name
		p.source.CompareAndSwap(nil, &named)
	}
	return p.source.Load()
}

// StandFor makes p, which has no reader yet and gives rows that another query gave, look like that one to its readers.
func (p *Prepared) StandFor(other *Prepared) {
	p.query.Columns, p.periodic = other.query.Columns, other.periodic
}

// Plan returns the plan for parameter values of the given types, one for each of Params. A nil types
// means each Param's Type. Only a Number's type may differ from that. Equal types give the same pointer.
//
// It cannot fail. Prepare checked the query with Doubles, an Int may stand wherever a Double may, and the
// names still mean the sources that they meant then.
func (p *Prepared) Plan(types []column.Type) *plan.Query {
	key, differs := make([]byte, 0, 32), false
	for i, param := range p.Params {
		if param.Number && i < len(types) && types[i] == column.Int {
			param.Type, differs = column.Int, true
		}
		key = append(key, byte(param.Type))
	}
	if !differs {
		return p.query
	}
	v := p.variants
	v.mutex.Lock()
	defer v.mutex.Unlock()
	query, made := v.plans[string(key)]
	if !made {
		if query = replan(v.input, p.Params, key); v.amend != nil {
			v.amend(query)
		}
		v.plans[string(key)] = query
	}
	return query
}

// Amend applies a change to each of p's plans, both those that are made and those to come. Nothing may use p meanwhile.
func (p *Prepared) Amend(change func(*plan.Query)) {
	if change(p.query); p.variants != nil {
		p.variants.amend = change
		for _, query := range p.variants.plans {
			change(query)
		}
	}
}

func replan(in input, numbers []Param, types []byte) *plan.Query {
	w := borrowWorkspace()
	defer w.release()
	_ = in.parse(&w.parser) // it parsed before
	params := make([]param, len(types))
	for i, t := range types {
		params[i].typ = column.Type(t)
	}
	if query := w.walk(in, replanning, params).check(); query != nil {
		return query
	}
	// An Int can make two expressions differ that GROUP BY needs alike. As a Double it cannot.
	for i := range params {
		params[i].widened = numbers[i].Number
	}
	return w.walk(in, replanning, params).check()
}

// CheckParam reports why v cannot be the value of Params[i], as when it is a negative length for a window.
func (p *Prepared) CheckParam(i int, v column.Value) error {
	for _, r := range p.rules[i] {
		if err := r.test(v); err != nil {
			return err
		}
	}
	return nil
}
