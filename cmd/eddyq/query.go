package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/queries"
)

// queryName names the results of the query command, and its text in messages.
const queryName = "query"

type queryCommand struct {
	SQL    string   `arg:"" name:"sql" help:"One SELECT."`
	Inputs []string `arg:"" name:"[name=]file" sep:"none" help:"Rows, as CSV or JSON, plain or compressed. - is standard input."`

	Lateness *duration `placeholder:"DURATION" help:"How far rows may be out of order (default: as far as those of the files are)."`
	Table    []string  `placeholder:"NAME" help:"Load NAME whole, as a table, instead of playing it as a stream."`

	Inference inference `embed:""`
	Playback  playback  `embed:""`
}

// A duration is a length of time on the command line.
type duration int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *duration) UnmarshalText(text []byte) error {
	nanos, err := literal.ParseInterval(text)
	if err != nil || nanos < 0 {
		return fmt.Errorf("expected a length of time such as 500ms, 2s or 1h30m, but got %q", text)
	}
	*d = duration(nanos)
	return nil
}

// Help implements [kong.HelpProvider].
func (*queryCommand) Help() string {
	return `The columns are those that "eddyq infer" shows. A stream is named after its file, unless NAME is given.
With --time, a file that has no such column is a table. With --rejects, the query goes on past bad rows.

Examples:

	eddyq query 'SELECT sym, price FROM trades WHERE price > 100' trades.csv
	eddyq query 'SELECT sym, avg(price) FROM trades [RANGE 5m] GROUP BY sym' trades.csv --time ts
	eddyq query 'SELECT sym, count(*) FROM trades GROUP BY sym' trades.csv --table trades
	tail -f events.ndjson | eddyq query 'SELECT * FROM events WHERE status >= 500' -`
}

func (c *queryCommand) Run(con *console) error {
	if _, err := os.Stat(c.SQL); err == nil {
		return usageError{fmt.Errorf(`%q is a file: write the SELECT first, or use "eddyq run" for a rule file`, c.SQL)}
	}
	var reads []string
	for _, r := range queries.Reads(c.SQL, queries.Limits{}) {
		if !hasName(reads, r.Name) {
			reads = append(reads, r.Name)
		}
	}
	stdinName := ""
	if len(reads) == 1 && len(c.Inputs) == 1 {
		stdinName = reads[0]
	}
	feeds, err := gatherFeeds(c.Inputs, stdinName)
	if err == nil {
		err = c.checkNames(feeds)
	}
	if err != nil {
		return usageError{err}
	}
	if err := c.Inference.declare(con, feeds); err != nil {
		return err
	}
	if len(feeds) == 1 && feeds[0].rows == 0 && feeds[0].malformed == nil {
		con.tell(feeds[0].previews[0].Name() + ": warning: it has no rows to tell the types by, so the query was not run")
		return nil
	}
	work := job{reword: func(warnings catalog.Problems) catalog.Problems { return suggestTime(warnings, feeds) }}
	for _, f := range feeds {
		if len(f.Columns) == 0 {
			return f.noColumns()
		}
		if f.Table = hasName(c.Table, f.name) || len(c.Inference.Time) > 0 && f.Time == nil; f.Table {
			f.Time = nil
		} else if f.Time != nil && c.Lateness != nil {
			f.Time.Lateness = int64(*c.Lateness)
		}
		f.SkipBad = c.Playback.Rejects != ""
		for _, path := range f.paths {
			work.inputs = append(work.inputs, f.name+"="+path)
		}
		work.previews = append(work.previews, f.previews...)
		c.tellDoubts(con, f)
	}
	if work.rules, err = c.compile(con, feeds); err != nil {
		return err
	}
	for _, f := range feeds {
		if !hasName(reads, f.name) {
			con.tell(fmt.Sprintf("%s: warning: the query does not read %q; to add the file to a stream, write NAME=FILE", f.previews[0].Name(), f.name))
		}
	}
	return advise(c.Playback.play(con, work), work.previews)
}

// advise adds the ways out that this command has to an error in the data.
func advise(err error, previews []*replay.Preview) error {
	data, ok := errors.AsType[dataError](err)
	if !ok {
		return err
	}
	if late, ok := errors.AsType[*replay.LateError](data.error); ok {
		return dataError{fmt.Errorf("%w\n  for this command, that is --lateness %s", data.error, literal.FormatDuration(late.Lateness))}
	}
	bad, ok := errors.AsType[*codec.Error](data.error)
	if ok && bad.Column != "" && slices.ContainsFunc(previews, func(p *replay.Preview) bool { return p.Name() == bad.File && p.IsPartial() }) {
		return dataError{fmt.Errorf("%w\n  the types come from the pipe's first rows: correct the output of \"eddyq infer\" for \"eddyq run\", or add --rejects FILE", bad)}
	}
	return err
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (c *queryCommand) checkNames(feeds []*feed) error {
	var names []string
	for _, f := range feeds {
		if names = append(names, f.name); strings.EqualFold(f.name, queryName) {
			return fmt.Errorf("%q is the name of the results: give the file another, as in rows=%s", f.name, f.paths[0])
		}
	}
	for _, table := range c.Table {
		if !hasName(names, table) {
			return fmt.Errorf("--table: no file is named %q: their names are %s", table, strings.Join(names, ", "))
		}
	}
	return nil
}

// tellDoubts warns of the columns that were left as text or left out, if the query may use them.
func (c *queryCommand) tellDoubts(con *console, f *feed) {
	prefix := f.previews[0].Name() + ": warning:"
	for _, note := range f.Notes {
		con.tell(prefix, note)
	}
	for _, column := range f.Columns {
		if column.Doubt != "" && mentions(c.SQL, column.Name) {
			way := map[string]string{"decimal": ", with --decimal", "format": ", with --time and --time-format"}[column.Setting]
			con.tell(prefix, "the column", column.Name, "is read as a string, since", column.Doubt+way)
		}
	}
}

// mentions reports whether a query has a name as a word, or selects all columns.
func mentions(sql, name string) bool {
	return regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + regexp.QuoteMeta(name) + `($|[^\pL\pN_])|(select|[.,])\s*\*`).MatchString(sql)
}

// flagHints reword the hints that speak of rule files.
var flagHints = strings.NewReplacer(
	"declare it under streams or tables", "give it a file, as NAME=FILE",
	", or add INTO and a name to make a template", "",
)

func (c *queryCommand) compile(con *console, feeds []*feed) (*catalog.Catalog, error) {
	rules, problems := catalog.Parse("inferred", []byte(declarations(feeds)), ".")
	if rules == nil {
		return nil, problems
	}
	added, problems := rules.AddSelect(queryName, queryName, c.SQL)
	if added == nil {
		for i := range problems {
			problems[i].Hint = flagHints.Replace(problems[i].Hint)
		}
		return nil, problems
	}
	warn(con, problems)
	return rules, nil
}

// suggestTime turns the way out of a time window over arrival time into a flag.
func suggestTime(warnings catalog.Problems, feeds []*feed) catalog.Problems {
	name := "COLUMN"
	for _, f := range feeds {
		guess := *f.Declaration
		if guess.GuessTime(); guess.Time != nil && name == "COLUMN" {
			name = guess.Time.Name
		}
	}
	for i := range warnings {
		warnings[i].Hint = "to use the rows' own times, add --time " + name
	}
	return warnings
}
