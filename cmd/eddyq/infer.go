package main

import (
	"fmt"
	"io"
	"strings"
)

type inferCommand struct {
	Inputs []string `arg:"" name:"[name=]file" sep:"none" help:"Rows, as CSV or JSON, plain or compressed. - is standard input."`

	Inference inference `embed:""`
}

// Help implements [kong.HelpProvider].
func (*inferCommand) Help() string {
	return `The output is a rule file that lacks only queries. A stream is named after its file, unless NAME is given.

Examples:

	eddyq infer trades.csv > rules.yaml
	eddyq infer trades='2026-03-*.csv.gz' --time ts`
}

func (c *inferCommand) Run(con *console) error {
	feeds, err := gatherFeeds(c.Inputs, "")
	if err != nil {
		return usageError{err}
	}
	if err := c.Inference.declare(con, feeds); err != nil {
		return err
	}
	for _, f := range feeds {
		if len(f.Columns) == 0 {
			return f.noColumns()
		}
		if f.malformed != nil {
			con.tell(f.malformed)
			con.tell("  the declaration is for the well-formed rows; `on_error: skip` lets a run pass over bad ones")
		}
		f.GuessTime()
	}
	_, err = io.WriteString(con.stdout, declarations(feeds))
	return err
}

// declarations returns a rule file with a document for each feed.
func declarations(feeds []*feed) string {
	documents := make([]string, len(feeds))
	for i, f := range feeds {
		documents[i] = f.YAML()
	}
	return strings.Join(documents, "---\n")
}

func (f *feed) noColumns() error {
	if f.malformed != nil {
		return dataError{f.malformed}
	}
	why := strings.Join(append([]string{"it has no columns to infer"}, f.Notes...), ": ")
	return dataError{fmt.Errorf("%s: %s", f.previews[0].Name(), why)}
}
