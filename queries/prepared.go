package queries

import (
	"sync"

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
}

// A Param is a parameter of a template. One named "id" stands for the instance's id, read as its Type.
type Param struct {
	Name   string // as first written, without the colon; names ignore case
	Type   column.Type
	Number bool   // each value is an Int or a Double, as written; Type is then Double
	Offset int    // of its first use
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
}

func (c *checker) prepared(query *plan.Query) *Prepared {
	p := &Prepared{IsStream: query.Root.IsStream(), Sources: c.sources, ArrivalWindows: c.arrivalWindows, query: query}
	for i, param := range c.params {
		name := c.tree.Params[i]
		number := param.typ == column.Double && param.uses > param.usesAsDouble
		p.Params = append(p.Params, Param{Name: name.Text, Type: param.typ, Number: number, Offset: name.Offset})
		p.rules = append(p.rules, param.rules)
		if number && p.variants == nil {
			p.variants = &variants{input: c.input, plans: make(map[string]*plan.Query)}
			p.variants.input.tree = cql.Tree{}
		}
	}
	return p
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
		query = replan(v.input, key)
		v.plans[string(key)] = query
	}
	return query
}

func replan(in input, types []byte) *plan.Query {
	w := borrowWorkspace()
	defer w.release()
	in.tree, _ = w.parser.Parse(in.sql, in.limits, in.pipes)
	params := make([]param, len(types))
	for i, t := range types {
		params[i].typ = column.Type(t)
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

// A memoScope asks a Scope about each name only once, so that all the walks of a template agree.
type memoScope struct {
	Scope   // nil once the template is prepared, so that its plans do not keep a whole catalog alive
	answers map[string]plan.Source
}

func (s *memoScope) Lookup(name string) plan.Source {
	source, asked := s.answers[name]
	if !asked {
		source = s.Scope.Lookup(name)
		s.answers[name] = source
	}
	return source
}
