package main

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	exampleCall = regexp.MustCompile(`(?m)(?:^\t|\| |&& |\$\()eddyq((?: +(?:'[^']*'|[^\s'|&>)#])+)*)`)
	shellWord   = regexp.MustCompile(`(?:'[^']*'|\S)+`)
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	quiet := &console{stdout: io.Discard, stderr: io.Discard}
	app := newParser(quiet).Model
	helps := map[string]string{"": app.Help}
	for _, command := range app.Children {
		helps[command.Name] = command.Detail
	}
	for name, help := range helps {
		var shown []string
		for _, call := range exampleCall.FindAllStringSubmatch(help, -1) {
			args := shellWord.FindAllString(call[1], -1)
			for i, arg := range args {
				args[i] = strings.ReplaceAll(arg, "'", "")
			}
			parser := newParser(quiet)
			if _, err := parser.Parse(flagsFirst(parser.Model, args)); err != nil {
				t.Errorf("eddyq%s: %v", call[1], err)
			}
			shown = append(shown, "", args[0])
		}
		if !strings.Contains(help, "Example") || !slices.Contains(shown, name) {
			t.Errorf("eddyq %s --help has no example of itself", name)
		}
	}
}
