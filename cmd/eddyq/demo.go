package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/service"
)

type demoCommand struct {
	Rules   bool         `help:"Print the demo's rule file, and exit."`
	Service serviceFlags `embed:""`
}

// Help implements [kong.HelpProvider].
func (*demoCommand) Help() string {
	return `The market drifts, so that another column decides most queries, and the metrics show the eddy follow it.

Examples:

	eddyq demo
	eddyq demo --policy static --web.listen-address 127.0.0.1:8340`
}

const demoGuide = `
eddyq is running %[2]d queries over a generated market, which drifts every %[3]s.

  Open             %[1]s/metrics
  Follow a query   curl -N %[1]s/v1/queries/block_trade/results
  Watch it adapt   watch -n1 "curl -s %[1]s/metrics | grep -E '^eddyq_(route|anchor)'"
  Read the rules   eddyq demo --rules

Ctrl-C stops it.
`

func (c *demoCommand) Run(con *console) error {
	if c.Rules {
		_, err := fmt.Fprint(con.stdout, demo.Rules)
		return err
	}
	ctx, stop := untilSignal()
	defer stop()
	config, err := c.Service.config(con)
	if err != nil {
		return err
	}
	if config.Storage.Path, err = os.MkdirTemp("", "eddyq-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(config.Storage.Path)
	s, err := service.Open(config)
	if err != nil {
		return err
	}
	market, err := demo.Open(s.Machine())
	if err != nil {
		return err
	}
	con.tell(fmt.Sprintf(demoGuide, s.URL(), s.Machine().Stats().Queries, demo.DriftEvery))

	ctx, cancel := context.WithCancel(ctx)
	var trading sync.WaitGroup
	defer trading.Wait()
	defer cancel()
	trading.Go(func() { market.Run(ctx, config.Log) })
	if c.Service.Tokens != "" { // otherwise the demo ends with its terminal
		defer onHangup(func() { _ = s.ReloadTokens() })() // it logs its own error
	}
	return s.Run(ctx)
}
