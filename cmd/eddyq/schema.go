package main

import (
	"io"

	"github.com/eddyq/eddyq/queries/rulefile"
)

type schemaCommand struct{}

// Help implements [kong.HelpProvider].
func (*schemaCommand) Help() string {
	return `An editor that has it completes a rule file's keys, explains them and marks mistakes. For yaml-language-server,
save it beside the rule file, and begin that with "# yaml-language-server: $schema=rules.schema.json".

Example:

	eddyq schema > rules.schema.json`
}

func (*schemaCommand) Run(con *console) error {
	_, err := io.WriteString(con.stdout, rulefile.Schema)
	return err
}
