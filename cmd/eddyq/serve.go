package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/eddyq/eddyq/internal/buildinfo"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/service"
	"github.com/eddyq/eddyq/internal/store"
)

type serveCommand struct {
	Rules string `arg:"" optional:"" help:"The rule file. SIGHUP reads it again."`

	Path    string       `name:"storage.path" placeholder:"DIR" xor:"storage" help:"The folder for the log and the checkpoints, which is created if need be (default: data)."`
	Memory  bool         `name:"storage.memory" xor:"storage" help:"Keep nothing on disk, and at most 64 MiB of history. All is lost when the service stops."`
	Undo    bool         `name:"storage.undo-migration" help:"Put the folder back as it was before its last migration to a newer format, and exit."`
	Service serviceFlags `embed:""`
	Cluster clusterFlags `embed:""`
}

// serviceFlags are the flags of the commands that listen.
type serviceFlags struct {
	Address   string `name:"web.listen-address" default:"127.0.0.1:8339" placeholder:"HOST:PORT" help:"Where to listen (default: ${default}). Port 0 picks a free one, which is logged."`
	Insecure  bool   `name:"web.insecure" help:"Allow an address that other machines can reach, although there is no authentication."`
	WebConfig string `name:"web.config.file" placeholder:"FILE" help:"TLS and basic auth, in the format of the Prometheus exporter toolkit."`
	Tokens    string `name:"auth.tokens-file" placeholder:"FILE" help:"Bearer tokens, one to a line: NAME ROLES TOKEN. The roles are read, write, params and admin. SIGHUP reads it again."`

	Stall         time.Duration `name:"web.stall-timeout" default:"30s" help:"The longest silence within a request's body (default: ${default})."`
	BodyTime      time.Duration `name:"web.body-timeout" default:"10m" help:"The longest that a whole body may take (default: ${default})."`
	QueueRequests int           `name:"queue.requests" default:"1024" placeholder:"N" help:"The most requests with rows in progress; more get 429 (default: ${default})."`
	QueueMiB      int           `name:"queue.mib" default:"256" placeholder:"N" help:"The most memory for their rows, in MiB (default: ${default})."`

	LogLevel  string `name:"log.level" enum:"debug,info,warn,error" default:"info" help:"The least level that is logged: debug, info, warn or error."`
	LogFormat string `name:"log.format" enum:"logfmt,text,json" default:"logfmt" help:"logfmt or json."`

	Tuning tuning `embed:""`
}

// Help implements [kong.HelpProvider].
func (*serveCommand) Help() string {
	return `Rows come in and results go out over HTTP. What it has acknowledged is on disk, and after a restart or a crash it carries on from there.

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
	if config.RulesPath = c.Rules; !c.Memory {
		config.Storage.Path = cmp.Or(c.Path, "data")
	}
	if c.Undo {
		return undoMigration(config)
	}
	s, err := c.open(ctx, config)
	if err != nil {
		return markData(err)
	}
	defer onHangup(func() { _, _ = s.Reload() })() // it logs its own outcome
	// systemd holds back a reload until this, as a SIGHUP during recovery would kill the process.
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		config.Log.Warn("Could not tell systemd that the service is ready", "err", err)
	}
	return markData(s.Run(ctx))
}

// markData makes a [dataError] of a bad row in a table's file.
func markData(err error) error {
	if _, ok := errors.AsType[*codec.Error](err); ok {
		return dataError{err}
	}
	return err
}

// A runner is a service, or a node of a cluster.
type runner interface {
	Reload() (catalog.Summary, error)
	Run(context.Context) error
}

func (c *serveCommand) open(ctx context.Context, config service.Config) (runner, error) {
	if c.Cluster.given() {
		return c.Cluster.open(ctx, config)
	}
	s, err := service.Open(config)
	if err == nil && c.Rules == "" && len(s.Machine().Sources()) == 0 {
		config.Log.Warn("No rule file was given, so there are no streams and no queries until some are defined over HTTP")
	}
	return s, err
}

func undoMigration(config service.Config) error {
	if config.Storage.Path == "" {
		return usageError{errors.New("--storage.undo-migration needs a folder, so it cannot be used with --storage.memory")}
	}
	format, kept, err := store.UndoMigration(config.Storage.Options)
	if err == nil {
		config.Log.Info("Undid the migration", "path", config.Storage.Path, "format", format, "newer_data_kept_in", kept)
	}
	return err
}

// config returns a service's configuration, as far as the flags set it.
func (f *serviceFlags) config(con *console) (service.Config, error) {
	if f.Stall <= 0 || f.BodyTime <= 0 || f.QueueRequests <= 0 || f.QueueMiB <= 0 {
		return service.Config{}, usageError{errors.New("--web.stall-timeout, --web.body-timeout, --queue.requests and --queue.mib must be above 0")}
	}
	access, err := service.LoadAccess(f.WebConfig, f.Tokens)
	if err != nil {
		return service.Config{}, usageError{err}
	}
	address, err := service.ParseAddress(f.Address, f.Insecure || access.Authenticates())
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
		Limits: server.Limits{QueueRequests: f.QueueRequests, QueueBytes: min(f.QueueMiB, math.MaxInt>>21) << 20, Stall: f.Stall, BodyTime: f.BodyTime},
		Access: access, Address: address, Log: slog.New(log), Tuning: f.Tuning.options(), Workers: f.Tuning.workers(), Version: buildinfo.Version(),
	}, nil
}
