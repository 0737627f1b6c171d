package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/service"
)

type serveCommand struct {
	Rules string `arg:"" optional:"" help:"The rule file."`

	Memory  bool         `name:"storage.memory" help:"Keep nothing on disk. This version never does, with or without the flag."`
	Service serviceFlags `embed:""`
}

// serviceFlags are the flags of the commands that listen.
type serviceFlags struct {
	Address   string `name:"web.listen-address" default:"127.0.0.1:8339" placeholder:"HOST:PORT" help:"Where to listen (default: ${default}). Port 0 picks a free one, which is logged."`
	Insecure  bool   `name:"web.insecure" help:"Allow an address that other machines can reach, although there is no authentication."`
	LogLevel  string `name:"log.level" enum:"debug,info,warn,error" default:"info" help:"The least level that is logged: debug, info, warn or error."`
	LogFormat string `name:"log.format" enum:"logfmt,text,json" default:"logfmt" help:"logfmt or json."`

	Tuning tuning `embed:""`
}

// Help implements [kong.HelpProvider].
func (*serveCommand) Help() string {
	return `Rows come in and results go out over HTTP. Everything is in memory, and is lost when the service stops.

Example:

	eddyq serve rules.yaml
	curl -N localhost:8339/v1/queries/big_trade/results
	curl --data-binary @trades.csv localhost:8339/v1/streams/trades`
}

func (c *serveCommand) Run(con *console) error {
	ctx, stop := untilSignal()
	defer stop()
	config, err := c.Service.config(con)
	if err != nil {
		return err
	}
	if c.Rules == "" {
		config.Log.Warn("No rule file was given, so there are no streams and no queries")
	} else if config.Rules, err = logRules(config.Log, c.Rules); err != nil {
		return err
	}
	s, err := service.Open(config)
	if _, ok := errors.AsType[*codec.Error](err); ok {
		return dataError{err}
	} else if err != nil {
		return err
	}
	return s.Run(ctx)
}

// logRules is [loadRules] for a command whose standard error is a log.
func logRules(log *slog.Logger, path string) (*catalog.Catalog, error) {
	rules, problems := catalog.Load(path)
	if rules == nil {
		return nil, problems
	}
	for _, p := range append(problems, rules.IdleWarnings()...) {
		log.Warn(p.Message, "at", p.Position().String(), "hint", p.Hint)
	}
	return rules, nil
}

// config returns a service's configuration, as far as the flags set it.
func (f *serviceFlags) config(con *console) (service.Config, error) {
	address, err := service.ParseAddress(f.Address, f.Insecure)
	if err != nil {
		return service.Config{}, usageError{fmt.Errorf("--web.listen-address: %w", err)}
	}
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.LogLevel)) // the flag admits no other name
	options := &slog.HandlerOptions{Level: level}
	var log slog.Handler = slog.NewTextHandler(con.stderr, options)
	if f.LogFormat == "json" {
		log = slog.NewJSONHandler(con.stderr, options)
	}
	return service.Config{
		Address: address, Log: slog.New(log), Tuning: f.Tuning.options(), Workers: f.Tuning.workers(), Version: version(),
	}, nil
}
