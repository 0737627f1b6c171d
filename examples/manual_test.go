//go:build unix

package examples

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestTheManual follows each page as a reader would, in a folder that starts with the files of testdata/manual.txtar
// and testdata/PAGE.txtar. Every block must be tested in some way: README.md, under "How the manual is tested", has them.
func TestTheManual(t *testing.T) {
	need(t, "bash", "curl")
	for _, page := range pages() {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, r := readPage(t, "../"+page), &reader{terminal: newTerminal(t), page: page}
			for _, name := range []string{"manual", strings.ToLower(strings.TrimSuffix(filepath.Base(page), ".md"))} {
				if archive, err := txtar.ParseFile("testdata/" + name + ".txtar"); !os.IsNotExist(err) {
					check(t, err)
					for _, file := range archive.Files {
						r.save(file.Name, string(file.Data))
					}
				}
			}
			r.save("deploy/rules.yaml", readPage(t, "../deploy/rules.yaml"))
			for _, p := range partsOf(text) {
				if r.place = fmt.Sprintf("%s:%d", page, p.line); !hasItsOwnTest(page, text, p) {
					r.read(p)
				}
			}
			r.stopService()
			for _, name := range r.unused {
				t.Errorf("%s: no command uses %s", page, name)
			}
		})
	}
}

// hasItsOwnTest reports whether one of this package's other tests takes a block.
func hasItsOwnTest(page, text string, p part) bool {
	var patterns []*regexp.Regexp
	switch name := strings.TrimPrefix(page, "docs/"); {
	case name == "recipes.md":
		patterns = []*regexp.Regexp{rulesBlock, fileBlock, runBlock}
	case slices.Contains(languagePages, name):
		patterns = []*regexp.Regexp{queryBlock}
	case name == "examples/README.md":
		return strings.HasPrefix(p.text, "eddyq run ")
	}
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(pattern.FindAllStringIndex(text, -1), func(at []int) bool { return at[0] <= p.offset && p.offset < at[1] })
	})
}

// A reader goes through one page.
type reader struct {
	*terminal
	page   string
	mark   string   // the comment on the next block
	unused []string // the files that the page has shown, and nothing has named since
}

func (r *reader) read(p part) {
	r.unused = slices.DeleteFunc(r.unused, func(name string) bool { return strings.Contains(p.comment+p.text, name) })
	mark, argument, _ := strings.Cut(cmp.Or(p.comment, r.mark), ": ")
	r.mark = ""
	switch {
	case mark == "run":
		r.enter(argument, nil)
	case mark == "stop the service":
		r.stopService()
	case p.comment != "":
		r.mark = p.comment
	case mark == "figure":
	case mark == "tested by":
		if test := readPage(r.t, "../"+argument); !strings.Contains(test, filepath.Base(r.page)) {
			r.fail("%s does not read this page", argument)
		}
	case mark == "not run":
		for _, command := range commandsOf(p.text) {
			r.inspect(command)
		}
	case mark == "file" || p.file != "":
		name := cmp.Or(p.file, argument)
		r.save(name, p.text)
		r.unused = append(r.unused, name)
	default:
		r.try(p)
	}
}

// try tests a block by its language.
func (r *reader) try(p part) {
	switch p.language {
	case "sh":
		for _, command := range commandsOf(p.text) {
			r.enter(command, nil)
		}
	case "console":
		exchanges := strings.Split("\n"+p.text, "\n$ ")
		if exchanges[0] != "" {
			r.fail("a console block begins with $ and a command")
		}
		for _, exchange := range exchanges[1:] {
			command := commandsOf(exchange)[0]
			shown := strings.TrimPrefix(exchange, command)
			r.enter(command, &shown)
		}
	case "yaml", "sql":
		r.load(p)
	case "go":
		if !strings.Contains(squeezed(readPage(r.t, "library_test.go")), squeezed(p.text)) {
			r.fail("examples/library_test.go does not have this code")
		}
	case "", "json":
		if !pattern(p.text).MatchString(r.printed.String()) {
			r.fail("no command on the page has printed this:\n%s\nThey printed:\n%s", p.text, &r.printed)
		}
	default:
		r.fail("nothing tests this %s block; see examples/README.md", p.language)
	}
}

// load has eddyq check some rules. Those that are whole become the page's rules.yaml.
func (r *reader) load(p part) {
	name, text := "example."+p.language, p.text
	switch declares := strings.Contains(text, "streams:") || strings.Contains(text, "CREATE INPUT STREAM"); {
	case declares && strings.Contains(text, "queries:"):
		name = "rules.yaml"
	case declares:
	case p.language == "sql":
		name, text = "example.yaml", fmt.Sprintf("%squeries: [{name: q, sql: %q}]", market, text)
	default:
		text = market + text
	}
	r.save(name, text)
	r.enter("eddyq check "+name, nil)
}

// commandsOf cuts text into lines, but for those that end in a backslash, and leaves out the comments.
func commandsOf(text string) []string {
	return regexp.MustCompile(`(?m)^[^#\n](?:\\\n|.)*`).FindAllString(text, -1)
}

func squeezed(code string) string { return strings.Join(strings.Fields(code), " ") }

// pattern matches the output that a page shows, in which … stands for any text, and JSON may be wrapped after a comma.
func pattern(shown string) *regexp.Regexp {
	shown = strings.ReplaceAll(strings.TrimSpace(shown), ",\n \"", `,"`)
	return regexp.MustCompile("(?s)" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*"))
}
