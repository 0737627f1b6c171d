// Command eddyq runs standing queries over streams of rows: from files, or as a service.
//
// Results go to standard output, and all else to standard error. The exit status is 0, 1 for bad data or any other
// failure, 2 for bad rules or usage, and 130 for an interrupted run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/eddyq/eddyq/internal/buildinfo"
	"github.com/eddyq/eddyq/internal/catalog"
)

// commands is the command line. Each command has a method Run(*console) error.
type commands struct {
	Run     runCommand     `cmd:"" help:"Run the rules over files, and print the results."`
	Query   queryCommand   `cmd:"" help:"Run one query over files, with no rule file."`
	Infer   inferCommand   `cmd:"" help:"Print a stream's declaration, worked out from its rows."`
	Check   checkCommand   `cmd:"" help:"Report the rules' errors and warnings, and what each query gives."`
	Test    testCommand    `cmd:"" help:"Run tests of rules: rows in, and results expected, on a virtual clock."`
	Explain explainCommand `cmd:"" help:"Show the modules that a query uses, with whom it shares them, and its state."`
	Serve   serveCommand   `cmd:"" help:"Run the rules as an HTTP service."`
	Backup  backupCommand  `cmd:"" help:"Copy the data of a running service into a new folder."`
	Demo    demoCommand    `cmd:"" help:"Run the service on a generated market that drifts."`

	Schema     schemaCommand     `cmd:"" help:"Print the JSON Schema of rule files, for an editor."`
	Completion completionCommand `cmd:"" help:"Print a script that gives a shell completion of eddyq's commands."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `eddyq runs many standing SQL queries at once over streams of rows.

Examples:

	eddyq query 'SELECT sym, price FROM trades WHERE price > 100' trades.csv
	eddyq check rules.yaml
	eddyq test rules.test.yaml
	eddyq run rules.yaml trades=trades.csv quotes=quotes.ndjson.gz
	tail -f events.ndjson | eddyq run rules.yaml -`

// A console is a command's standard files.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// tell prints a line on standard error. If that fails, there is nowhere left to say so.
func (con *console) tell(words ...any) { _, _ = fmt.Fprintln(con.stderr, words...) }

func main() {
	os.Exit(execute(os.Args[1:], &console{os.Stdin, os.Stdout, os.Stderr}))
}

func newParser(con *console) *kong.Kong {
	version := fmt.Sprintf("eddyq %s (revision %s, %s, %s/%s)",
		buildinfo.Version(), buildinfo.Revision(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return kong.Must(&commands{},
		kong.Name("eddyq"), kong.Description(description), kong.Writers(con.stdout, con.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}), kong.Vars{"version": version})
}

func execute(args []string, con *console) (status int) {
	parser := newParser(con)
	if len(args) == 0 {
		parser.Stdout, parser.Exit = con.stderr, func(int) { os.Exit(statusUsage) }
		args = []string{"--help"}
	}
	if args[0] == askToComplete { // a line that is half written would not parse
		return report(con, answerShell(con.stdout, parser.Model, args[1:]))
	}
	command, err := parser.Parse(flagsFirst(parser.Model, args))
	if err != nil {
		help := "eddyq --help"
		if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context.Selected() != nil {
			help = "eddyq " + failed.Context.Selected().Name + " --help"
		}
		return report(con, usageError{fmt.Errorf("%w (see %q)", err, help)})
	}
	return report(con, command.Run(con))
}

const (
	statusFailure     = 1
	statusUsage       = 2
	statusInterrupted = 130
)

// A usageError is a mistake on the command line, or several, one to a line.
type usageError struct{ error }

// A dataError is a fault in the input. Its message begins with the place, so it is printed as it is.
type dataError struct{ error }

// report prints a command's error, if any, and returns its exit status.
func report(con *console, err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		return statusInterrupted
	}
	if problems, ok := errors.AsType[catalog.Problems](err); ok {
		con.tell(problems)
		return statusUsage
	}
	if data, ok := errors.AsType[dataError](err); ok {
		con.tell(data)
		return statusFailure
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		con.tell("eddyq:", line)
	}
	if errors.As(err, &usageError{}) {
		return statusUsage
	}
	return statusFailure
}

// loadRules reads a rule file and prints its warnings. Its error is a [catalog.Problems].
func loadRules(con *console, path string) (*catalog.Catalog, error) {
	rules, problems := catalog.Load(path)
	if rules == nil {
		return nil, problems
	}
	warn(con, problems)
	return rules, nil
}

func warn(con *console, warnings catalog.Problems) {
	if len(warnings) > 0 {
		con.tell(warnings)
	}
}

// untilSignal returns a context that the first SIGINT or SIGTERM cancels. A second one kills the process.
func untilSignal() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
