//go:build unix

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var shells = flag.String("shells", "bash,zsh,fish", "the shells in which to try completion; pwsh is one more")

// Bash and zsh complete only at a terminal, so zsh's module zpty gives them one. This types each line and a Tab, and
// then has the shell write down what the line has become.
const typist = `
zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2; note() { printf '%s\n' \"\$*\" >> .lines; }"
while IFS= read -r line; do zpty -w shell "$line"$'\t\C-a'"note "; done
zpty -w shell exit
while zpty -r shell screen; do :; done
cat .lines`

// Each of these reads lines, and prints each as Tab leaves it.
var tabbers = map[string][]string{
	"bash": {"zsh", "-fc", typist, "-", "bash --norc", `unset HISTFILE; eval "$(eddyq completion bash)"`},
	"zsh":  {"zsh", "-fc", typist, "-", "zsh -f", `bindkey -e; autoload compinit; compinit -uD; eval "$(eddyq completion zsh)"`},
	"fish": {"fish", "--no-config", "-c", `eddyq completion fish | source
		while read line
			set offered (complete -C $line | cut -f1)
			test (count $offered) = 1; and set line (string replace -r -- '[^ ]*$' $offered $line)
			echo $line
		end`},
	"pwsh": {"pwsh", "-NoProfile", "-Command", `eddyq completion powershell | Out-String | Invoke-Expression
		foreach ($line in $input) {
			$tab = TabExpansion2 $line $line.Length
			if ($tab.CompletionMatches.Count -ne 1) { $line; continue }
			$line.Substring(0, $tab.ReplacementIndex) + $tab.CompletionMatches[0].CompletionText.Replace('./', '')
		}`},
}

func TestTabCompletesInRealShells(t *testing.T) {
	// Tab adds what follows the bar.
	cases := []string{
		"eddyq ser|ve",
		"eddyq completion f|ish",
		"eddyq serve --storage.m|emory",
		"eddyq run --policy lo|ttery",
		"eddyq run --policy=lo|ttery",
		"eddyq run ru|les.yaml",
		"eddyq run rules.yaml -f ta|ble",
		"eddyq run rules.yaml --sort tr|ades.csv",
		"eddyq run rules.yaml a.csv trades=tr|ades.csv",
		"eddyq run --rejects=tr|ades.csv",
		"eddyq serve --web.listen-address localhost:1 ru|les.yaml",
		"eddyq serve --storage.path da|ta",
		"eddyq check rules.yaml zz|",
	}
	for shell := range strings.SplitSeq(*shells, ",") {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			command := tabbers[shell]
			for _, program := range []string{shell, command[0]} {
				if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
					t.Skip(err)
				}
			}
			dir := t.TempDir()
			for _, name := range []string{"rules.yaml", "trades.csv", "dates.csv", "data/FORMAT"} {
				path := filepath.Join(dir, name)
				if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, nil, 0o644) != nil {
					t.Fatal("cannot write", path)
				}
			}
			var typed, want, got []string
			for _, c := range cases {
				before, added, _ := strings.Cut(c, "|")
				typed, want = append(typed, before), append(want, before+added)
			}
			tabber := exec.CommandContext(t.Context(), command[0], command[1:]...)
			tabber.Dir, tabber.Stdin = dir, strings.NewReader(strings.Join(typed, "\n")+"\n")
			tabber.Env = append(os.Environ(), "HOME="+t.TempDir(), "TERM=dumb", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
			out, err := tabber.CombinedOutput()
			for line := range strings.Lines(string(out)) {
				got = append(got, strings.TrimRight(line, "/\n"))
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%v; the lines became\n%s\nand not\n%s", err, out, strings.Join(want, "\n"))
			}
		})
	}
}
