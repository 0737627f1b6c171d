package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/service"
)

type demoCommand struct {
	Rules     bool         `help:"Print the demo's rule file, and exit."`
	NoBrowser bool         `help:"Do not open the console in a browser."`
	Service   serviceFlags `embed:""`
}

// Help implements [kong.HelpProvider].
func (*demoCommand) Help() string {
	return `The market drifts, so that another column decides most queries, and the console shows the eddy follow it.
On a terminal with a desktop, the console opens in a browser.

Examples:

	eddyq demo
	eddyq demo --policy static --web.listen-address 127.0.0.1:8340`
}

const demoGuide = `
eddyq is running %[2]d queries over a generated market, which drifts every %[3]s.

  Watch it adapt   %[1]s/
  Follow a query   curl -N %[1]s/v1/queries/block_trade/results
  Make it drift    curl -d '{"drift": "next"}' %[1]s/v1/demo
  See its metrics  curl %[1]s/metrics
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
	s.Steer(market)
	con.tell(fmt.Sprintf(demoGuide, s.URL(), s.Machine().Stats().Queries, demo.DriftEvery))
	if command := browserCommand(runtime.GOOS, os.Getenv, s.URL()+"/"); command != nil && !c.NoBrowser && terminalWidth(con.stderr) > 0 {
		if err := launch(command); err != nil {
			config.Log.Warn("Cannot open a browser, so open the address above yourself", "err", err)
		}
	}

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
