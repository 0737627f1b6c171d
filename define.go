package eddyq

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
)

// Define adds the definitions in the text of a YAML rule file. Its queries may read what is already
// there. Its paths are relative to the working directory; since rules can name files, give SQL from others to
// [Engine.Register] instead.
//
// A mistake is a [*RuleError], and nothing is added. After a bad row in a table's file, which is a [*RowError],
// the streams and tables stay declared but none of the queries is added.
func (e *Engine) Define(rules string) error { return e.defineRules("rules", []byte(rules), ".") }

// DefineFile is [Engine.Define] for a file, to which its paths are relative.
// A file whose name ends in .sql holds statements.
func (e *Engine) DefineFile(path string) error {
	rules, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return e.defineRules(path, rules, filepath.Dir(path))
}

func (e *Engine) defineRules(name string, rules []byte, dir string) error {
	var warnings catalog.Problems
	defer func() { e.warnOf(warnings) }()
	return e.change(func() (err error) {
		// The rules may add streams, or change the limits.
		clear(e.sources)
		clear(e.loaders)
		declared := len(e.machine.Sources())
		if e.options.Recorded {
			warnings, err = e.recording.define(name, rules, dir)
		} else {
			warnings, err = e.machine.Define(name, rules, dir)
		}
		if problems, ok := errors.AsType[catalog.Problems](err); ok {
			return ruleErrors(problems)
		}
		warnings = append(warnings, e.skippedRows(e.machine.Sources()[declared:])...)
		return inputError(err)
	})
}

// skippedRows warns of the bad rows that were left out of tables' files.
func (e *Engine) skippedRows(sources []*catalog.Source) (warnings catalog.Problems) {
	for _, s := range sources {
		if s.File == "" || !s.Schema.SkipBad {
			continue
		}
		if n := e.machine.Stats().Rejected[s.Name]; n > 0 {
			warnings = append(warnings, catalog.Problem{
				File: s.File, Warning: true, Message: fmt.Sprintf("skipped %d bad rows of the table %q", n, s.Name),
				Hint: "set `on_error: fail` to see the first",
			})
		}
	}
	return warnings
}

func ruleErrors(problems catalog.Problems) error {
	var errs []error
	for _, p := range problems {
		if !p.Warning {
			errs = append(errs, ruleError(p))
		}
	}
	return errors.Join(errs...)
}

func (e *Engine) warnOf(warnings catalog.Problems) {
	for _, w := range warnings {
		e.options.Logger.Warn("eddyq: "+w.Message, "at", w.Position().String(), "hint", w.Hint)
	}
}

// A Query is a standing query to register.
type Query struct {
	// Name is shared with no other query, stream or table. Names ignore case.
	Name string
	// SQL with :name parameters is a template, which gives no results until [Engine.AddInstances].
	SQL string
	// Handler, unless nil, is subscribed from the query's first result on. [Engine.Subscribe] comes a moment
	// later, so it can miss some if rows or time are flowing.
	Handler Handler

	Alert    *Alert    // for a query that gives a relation
	Throttle *Throttle // for one that gives a stream
	// Once retires the query, or each instance of a template, after its first result.
	Once bool
}

// An Alert gives one result when a key has been in a relation for some time without a break,
// and the same row with [Result.Removed] when the key leaves.
type Alert struct {
	// By names the output columns that make a key. Nil stands for the query's GROUP BY, or else its PARTITION BY.
	// An empty slice makes one key of all the rows.
	By  []string
	For time.Duration
}

// A Throttle lets a result pass, and then drops those with the same key for some time.
type Throttle struct {
	By    []string // the output columns that make a key; with none, all results share one
	Every time.Duration
}

// Register adds a query. It sees the rows that come from now on, and tables as they stand.
// A mistake in it is a [*RuleError], with a place in the SQL.
func (e *Engine) Register(q Query) error {
	rules, err := q.asRules()
	if err != nil {
		return err
	}
	var warnings catalog.Problems
	defer func() { e.warnOf(q.locate(warnings)) }()
	return e.change(func() (err error) {
		warnings, err = e.machine.Define(q.Name, rules, "")
		if problems, ok := errors.AsType[catalog.Problems](err); ok {
			return ruleErrors(q.locate(problems))
		}
		if err == nil && q.Handler != nil {
			e.routes.add(&Subscription{engine: e, query: q.Name, handler: q.Handler})
		}
		return err
	})
}

// Unregister removes a query, or a template with all its instances, and frees its name.
// Its subscriptions end once they have had the results so far. A query that another reads cannot be removed.
func (e *Engine) Unregister(query string) error {
	return e.change(func() error {
		q, err := e.query(query)
		if err != nil {
			return err
		}
		if err := e.machine.RemoveQuery(q.Name); err != nil {
			return err
		}
		e.routes.forget(q.Name)
		return nil
	})
}

func (e *Engine) query(name string) (*machine.Query, error) {
	if q := e.machine.Query(name); q != nil {
		return q, nil
	}
	if s := e.machine.Source(name); s != nil {
		return nil, fmt.Errorf("query %q %w: that is a %s", name, ErrNotFound, s.Kind())
	}
	return nil, notFound("query", name, nil) // there may be too many names to look for a close one
}
