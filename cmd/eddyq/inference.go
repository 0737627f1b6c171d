package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/infer"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/queries"
)

// inference holds the flags of the commands that work out their streams from the files. A command embeds it.
type inference struct {
	Time       []string `short:"t" placeholder:"COLUMN" help:"The column that holds event time. Of several, a file takes the first that it has."`
	TimeFormat string   `placeholder:"FORMAT" help:"That column's format, such as '%d/%m/%Y %H:%M' or unix_ms."`
	Decimal    string   `placeholder:"MARK" help:"The decimal mark, '.' or ',', where the numbers leave it open."`
}

// declare reads the feeds' files, and gives each feed its declaration.
func (c *inference) declare(con *console, feeds []*feed) error {
	settings := infer.Settings{Times: c.Time, TimeFormat: c.TimeFormat}
	switch _, err := literal.NewTimeFormat(c.TimeFormat, nil); {
	case err != nil:
		return usageError{fmt.Errorf("--time-format: %w", err)}
	case c.TimeFormat != "" && len(c.Time) == 0:
		return usageError{errors.New("--time-format needs --time COLUMN")}
	case c.Decimal == "." || c.Decimal == ",":
		settings.Decimal = c.Decimal[0]
	case c.Decimal != "":
		return usageError{fmt.Errorf(`--decimal: expected "." or ",", but got %q`, c.Decimal)}
	}
	for _, f := range feeds {
		sample := infer.New(settings)
		for _, path := range f.paths {
			if err := f.read(con, path, sample, settings); err != nil {
				return err
			}
		}
		f.Declaration, f.rows = sample.Declare(f.name), sample.Rows()
	}
	return c.checkTimes(feeds)
}

// read adds a file to a sample: all of a regular one, and the beginning of a pipe.
func (f *feed) read(con *console, path string, sample *infer.Sample, settings infer.Settings) error {
	p, err := replay.NewPreview(path, con.stdin)
	if err != nil {
		return usageError{err}
	}
	defer p.Close()
	f.previews = append(f.previews, p)
	for p.Extend() { // until a slow pipe has given a row
		trial := infer.New(settings)
		if _, _ = trial.Read(p.Bytes(), p.Name()); trial.Rows() > 0 {
			break
		}
	}
	before := sample.Rows()
	malformed, err := sample.Read(p.Bytes(), p.Name())
	if malformed != nil && f.malformed == nil {
		f.malformed = malformed
	}
	switch {
	case err == nil || p.IsPartial() && sample.Rows() > before: // the preview of a pipe may end anywhere
	case sample.Rows() > before && errors.As(err, new(*codec.Error)): // a run gives the results of the rows before it
		f.malformed = cmp.Or(f.malformed, err)
	default:
		return dataError{err}
	}
	return nil
}

// checkTimes refuses a --time that no file has, or whose dates could be read in two ways.
func (c *inference) checkTimes(feeds []*feed) error {
	var names []string
	for _, f := range feeds {
		if len(f.Columns) == 0 {
			return nil // an empty file might have had it
		}
		if f.Time != nil && f.Time.Doubt != "" {
			return usageError{fmt.Errorf("--time %s: %s, with --time-format", f.Time.Name, f.Time.Doubt)}
		}
		for _, column := range f.Columns {
			names = append(names, column.Name, column.From)
		}
	}
	for _, time := range c.Time {
		if !slices.ContainsFunc(names, func(name string) bool { return name != "" && infer.SameName(name, time) }) {
			return usageError{fmt.Errorf("--time: no file has the column %q: %s", time, timeHint(time, feeds))}
		}
	}
	return nil
}

func timeHint(time string, feeds []*feed) string {
	var names []string
	for _, f := range feeds {
		for _, c := range f.Columns {
			if names = append(names, c.Name); strings.HasSuffix(strings.ToLower(c.Name), "."+strings.ToLower(time)) {
				return fmt.Sprintf("did you mean %q?", c.Name)
			}
		}
	}
	if closest := queries.Suggest(time, names); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return fmt.Sprintf("the columns are %.200s", strings.Join(names, ", "))
}
