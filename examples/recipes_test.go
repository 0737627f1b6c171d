package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	rulesBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	fileBlock  = regexp.MustCompile("(?s)\n`([\\w.]+)`\n\n```\\w+\n(.*?)```")
	runBlock   = regexp.MustCompile("(?s)```console\n\\$ eddyq run ([^\n]*)\n(.*?)```")
)

func TestRecipes(t *testing.T) {
	binary, path := build(t), filepath.Join("..", "docs", "recipes.md")
	sections := strings.Split(readPage(t, path), "\n## ")
	if len(sections) < 2 {
		t.Fatal("the page has no recipes")
	}
	for i, recipe := range sections[1:] {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			rules, shown := rulesBlock.FindStringSubmatch(recipe), runBlock.FindStringSubmatchIndex(recipe)
			if rules == nil || shown == nil {
				t.Fatal("a recipe needs its rules and its command")
			}
			t.Chdir(t.TempDir())
			check(t, os.WriteFile("rules.yaml", []byte(rules[1]), 0o644))
			for _, file := range fileBlock.FindAllStringSubmatch(recipe, -1) {
				check(t, os.WriteFile(file[1], []byte(file[2]), 0o644))
			}
			args, want := strings.Fields(recipe[shown[2]:shown[3]]), recipe[shown[4]:shown[5]]
			got := run(t, binary, append([]string{"run", "--format=table"}, args...)...)
			if *update {
				sections[1+i], want = recipe[:shown[4]]+got+recipe[shown[5]:], got
			}
			compare(t, "the command", got, want)
		})
	}
	if *update {
		check(t, os.WriteFile(path, []byte(strings.Join(sections, "\n## ")), 0o644))
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	check(t, err)
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}
