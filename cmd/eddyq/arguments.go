package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// flagsFirst moves a command's flags in front of its arguments. Kong ends a list of arguments at the first flag,
// but people add a file to the end of the line that they ran before.
func flagsFirst(app *kong.Application, args []string) []string {
	at := slices.IndexFunc(app.Children, func(command *kong.Node) bool { return command.Name == args[0] })
	if at < 0 {
		return args
	}
	flags, rest := []string{args[0]}, []string(nil)
	for i := 1; i < len(args); i++ {
		arg := args[i]
		takesValue := slices.ContainsFunc(app.Children[at].Flags, func(f *kong.Flag) bool {
			return !f.IsBool() && (arg == "--"+f.Name || arg == "-"+string(f.Short))
		})
		switch {
		case arg == "--":
			return slices.Concat(flags, args[i:i+1], rest, args[i+1:])
		case takesValue && i+1 == len(args):
			return args // for kong to say that the value is missing
		case takesValue:
			flags = append(flags, arg, args[i+1])
			i++
		case strings.HasPrefix(arg, "-") && arg != "-":
			flags = append(flags, arg)
		default:
			rest = append(rest, arg)
		}
	}
	return append(flags, rest...)
}
