package main

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts know nothing of the commands. At each Tab they ask the program, so a saved one outlasts an upgrade.
//
//go:embed completions
var completionScripts embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish,powershell" help:"bash, zsh, fish or powershell."`
}

// Help implements [kong.HelpProvider].
func (*completionCommand) Help() string {
	return `Tab then completes commands, flags, their values and files. Put your shell's line in its startup file.

Examples:

	eval "$(eddyq completion bash)"
	eval "$(eddyq completion zsh)"
	eddyq completion fish | source
	eddyq completion powershell | Out-String | Invoke-Expression`
}

func (c *completionCommand) Run(con *console) error {
	script, err := completionScripts.ReadFile("completions/eddyq." + strings.Replace(c.Shell, "powershell", "ps1", 1))
	if err == nil {
		_, err = con.stdout.Write(script)
	}
	return err
}

// askToComplete is the scripts' first argument. The words before the cursor follow, and then the one that it is in.
// That has a colon in front, since Windows PowerShell drops an empty argument.
const askToComplete = "__complete"

// An offer is what a word may become.
type offer struct {
	paths string   // "files" or "folders" if the shell is to look for those
	kept  string   // the start of the word, which is no part of what is offered: --format= or trades=
	words []string // each with a tab and its description, if it has one
}

// answerShell prints an offer: a line for its kind, one for what is kept, and one for each word.
func answerShell(w io.Writer, app *kong.Application, args []string) error {
	last := len(args) - 1
	if last < 0 || !strings.HasPrefix(args[last], ":") {
		return usageError{errors.New(askToComplete + ` is for the scripts that "eddyq completion" prints`)}
	}
	word := args[last][1:]
	o := complete(app.Node, args[:last], word)
	lines := []string{o.paths, o.kept}
	if o.paths == "" {
		lines[0] = "words"
	}
	for _, offered := range o.words {
		if strings.HasPrefix(o.kept+offered, word) {
			lines = append(lines, offered)
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func complete(node *kong.Node, before []string, word string) (o offer) {
	arguments, flagsEnded := 0, false
	for i := 0; i < len(before); i++ {
		arg := before[i]
		child := slices.IndexFunc(node.Children, func(command *kong.Node) bool { return command.Name == arg })
		switch flag := flagNamed(node, arg); {
		case flagsEnded || arg == "-":
			arguments++
		case arg == "--":
			flagsEnded = true
		case flag != nil && !flag.IsBool():
			if i++; i == len(before) {
				return valuesOf(flag.Value, flag.PlaceHolder)
			}
		case child >= 0:
			node = node.Children[child]
		case !strings.HasPrefix(arg, "-"):
			arguments++
		}
	}
	name, _, hasValue := strings.Cut(word, "=")
	switch {
	case flagsEnded || !strings.HasPrefix(word, "-"):
		return argumentsOf(node, arguments, word)
	case hasValue:
		if flag := flagNamed(node, name); flag != nil {
			o = valuesOf(flag.Value, flag.PlaceHolder)
		}
		o.kept = name + "="
	default:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			o.words = append(o.words, "--"+flag.Name+"\t"+firstSentence(flag.Help))
		}
	}
	return o
}

func flagNamed(node *kong.Node, arg string) *kong.Flag {
	for _, flag := range node.Flags {
		if arg == "--"+flag.Name || arg == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

// argumentsOf offers a node's commands, or its argument after so many.
func argumentsOf(node *kong.Node, after int, word string) (o offer) {
	for _, command := range node.Children {
		if !command.Hidden && after == 0 {
			o.words = append(o.words, command.Name+"\t"+firstSentence(command.Help))
		}
	}
	last := len(node.Positional) - 1
	if last < 0 || after > last && !node.Positional[last].IsCumulative() {
		return o
	}
	argument := node.Positional[min(after, last)]
	o = valuesOf(argument, argument.Name)
	// As for a run, day=1/a.csv may be a path, but the name of a stream has no slash.
	if name, _, named := strings.Cut(word, "="); named && strings.Contains(argument.Name, "=") && !strings.ContainsAny(name, `/\`) {
		o.kept = name + "="
	}
	return o
}

// valuesOf offers a value's choices, or goes by what the help calls it.
func valuesOf(value *kong.Value, called string) offer {
	if typed, ok := value.Target.Interface().(interface{ choices() []string }); ok {
		return offer{words: typed.choices()}
	}
	switch called = strings.ToLower(called); {
	case value.Enum != "":
		return offer{words: value.EnumSlice()}
	case called == "dir", called == "folder":
		return offer{paths: "folders"}
	case called == "rules", strings.Contains(called, "file"), strings.Contains(called, "path"):
		return offer{paths: "files"}
	}
	return offer{}
}

func firstSentence(help string) string {
	sentence, _, _ := strings.Cut(help, ". ")
	return strings.TrimSuffix(sentence, ".")
}
