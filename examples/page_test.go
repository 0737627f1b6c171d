package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pages returns the paths of the manual's pages, from the top of the checkout.
func pages() []string {
	paths, _ := filepath.Glob("../docs/*.md")
	for i, path := range paths {
		paths[i] = "docs/" + filepath.Base(path)
	}
	return append(paths, "README.md", "bench/README.md", "examples/README.md")
}

// A part of a page is a fenced block, or a comment that only the test reads.
type part struct {
	offset, line   int
	comment        string
	language, text string
	file           string // the name in the line above the block, if that has nothing else
}

var partSyntax = regexp.MustCompile("(?ms)^<!-- ([^\n]*) -->$|(?:^`([\\w./-]+)`\n\n)?^ *```(\\w*)\n(.*?)^ *```$")

func partsOf(page string) (parts []part) {
	for _, at := range partSyntax.FindAllStringSubmatchIndex(page, -1) {
		group := func(n int) string { return page[max(at[2*n], 0):max(at[2*n+1], 0)] }
		parts = append(parts, part{
			offset: at[1] - 1, line: 1 + strings.Count(page[:at[0]], "\n"),
			comment: group(1), file: group(2), language: group(3), text: group(4),
		})
	}
	return parts
}

var (
	code        = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link        = regexp.MustCompile(`(?:\]\(|src=")([^)"#:]*)(?:#([^)"]*))?[)"]`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\d_ -]`)
)

func TestTheReadmeListsEveryPage(t *testing.T) {
	_, index, _ := strings.Cut(readPage(t, "../README.md"), "## Manual")
	for _, page := range pages() {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(index, "("+page+")") {
			t.Errorf("the README's table of the manual lacks %s", page)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range pages() {
		page = filepath.Join("..", page)
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(readPage(t, page), "code"), -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readPage(t, target), -1), func(h []string) bool {
				return l[2] == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}) {
				t.Errorf("%s: %s has no heading for #%s", page, target, l[2])
			}
		}
	}
}
