//go:build unix

package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	shellWord = regexp.MustCompile(`(?:'[^']*'|\S)+`)
	goFlags   = []string{"-C", "-bench", "-benchtime", "-count", "-cpu", "-fuzz", "-o", "-race", "-run", "-short", "-timeout", "-v"}
)

// inspect checks a command without running it: its syntax, eddyq's flags, and the files, packages, tests and flags
// that it expects of the checkout.
func (term *terminal) inspect(command string) {
	if out, err := exec.Command("bash", "-n", "-c", command).CombinedOutput(); err != nil {
		term.fail("%s: %s", command, out)
	}
	command, _, _ = strings.Cut(command, " #")
	dir := ".."
	if strings.HasPrefix(term.place, "examples/") { // as that page says
		dir = "."
	}
	for step := range strings.SplitSeq(command, " && ") {
		words := shellWord.FindAllString(step, -1)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "'", "")
			if strings.HasPrefix(word, "deploy/") {
				term.exists("../" + word)
			}
		}
		for strings.Contains(words[0], "=") && len(words) > 1 { // a variable for the command
			words = words[1:]
		}
		switch filepath.Base(words[0]) {
		case "cd":
			dir = term.exists(filepath.Join(dir, words[1]))
		case "go":
			term.inspectGo(dir, words[2:])
		case "eddyq":
			if out, err := exec.Command(build(term.t), append(words[1:], "--help")...).CombinedOutput(); err != nil {
				term.fail("%s: %s", command, out)
			}
		}
	}
}

func (term *terminal) inspectGo(dir string, args []string) {
	if at := slices.Index(args, "-C"); at >= 0 {
		dir = filepath.Join(dir, args[at+1])
	}
	if at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") }); at >= 0 {
		dir = filepath.Join(dir, strings.TrimSuffix(args[at], "..."))
	}
	var source string
	files, _ := filepath.Glob(term.exists(dir) + "/*.go")
	for _, file := range files {
		source += readPage(term.t, file)
	}
	for i, arg := range args {
		switch {
		case (arg == "-bench" || arg == "-run" || arg == "-fuzz") && args[i+1] != "^$":
			names, _, _ := strings.Cut(args[i+1], "/")
			for name := range strings.SplitSeq(names, "|") {
				if !regexp.MustCompile(`func (Test|Benchmark|Fuzz)\w*` + name).MatchString(source) {
					term.fail("nothing in %s matches %s %s", dir, arg, name)
				}
			}
		case strings.HasPrefix(arg, "-") && !slices.Contains(goFlags, arg) && !strings.Contains(source, `"`+arg[1:]+`"`):
			term.fail("%s has no flag %s", dir, arg)
		}
	}
}

func (term *terminal) exists(path string) string {
	if _, err := os.Stat(path); err != nil {
		term.fail("%v", err)
	}
	return path
}
