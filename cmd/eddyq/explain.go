package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/explain"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
)

type explainCommand struct {
	Rules  string `arg:"" help:"The rule file: YAML, or statements in a .sql file."`
	Query  string `arg:"" optional:"" help:"A query or a view. Without one, an overview of what they all share."`
	ID     string `placeholder:"ID" help:"The instance of a template to show (default: the first)."`
	Format string `short:"f" enum:"text,json" default:"text" placeholder:"FORMAT" help:"text or json."`
}

// Help implements [kong.HelpProvider].
func (*explainCommand) Help() string {
	return `It compiles the rules, reads no rows, and shows what was built: anchors, grouped filters, probes, operators and state.

Examples:

	eddyq explain rules.yaml
	eddyq explain rules.yaml big_trade
	eddyq explain rules.yaml price_alert --id u1 --format json`
}

func (c *explainCommand) Run(con *console) (failure error) {
	paceCollector()
	rules, err := loadRules(con, c.Rules)
	if err != nil {
		return err
	}
	if err := c.checkName(rules); err != nil {
		return usageError{err}
	}
	space := spill.Temporary()
	defer func() { failure = errors.Join(failure, space.Close()) }()
	m, err := machine.New(rules, machine.Options{Replay: true, Space: space})
	if err != nil {
		return usageError{err}
	}
	var p *explain.Plan
	if c.Query == "" {
		p = explain.Overview(m)
	} else if p, err = explain.Query(m, c.Query, explain.Options{ID: c.ID}); err != nil {
		return usageError{err}
	}
	if c.Format == "json" {
		encoder := json.NewEncoder(con.stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(p)
	}
	_, err = io.WriteString(con.stdout, p.String())
	return err
}

func (c *explainCommand) checkName(rules *catalog.Catalog) error {
	switch kind := rules.Kind(c.Query); {
	case c.Query == "" && c.ID != "":
		return errors.New("--id picks an instance of a template: name the template after the rule file")
	case c.Query == "" || rules.Query(c.Query) != nil:
		return nil
	case kind != "":
		return fmt.Errorf("%q is a %s, not a query: leave it out for an overview", c.Query, kind)
	}
	return fmt.Errorf("there is no query named %q: %s", c.Query, globHint(rules.Queries, c.Query))
}
