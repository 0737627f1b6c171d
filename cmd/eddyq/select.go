package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/queries"
)

// selectQueries returns a test for the names that match any of the globs, ignoring case, or nil if there are no globs.
func selectQueries(all []*catalog.Query, globs []string) (func(name string) bool, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	selected := map[string]bool{}
	for _, glob := range globs {
		found, pattern := false, strings.ToLower(glob)
		for _, q := range all {
			name := strings.ToLower(q.Name)
			if matches, _ := path.Match(pattern, name); matches || name == pattern {
				selected[q.Name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--query %q matches no query: %s", glob, globHint(all, glob))
		}
	}
	return func(name string) bool { return selected[name] }, nil
}

func globHint(all []*catalog.Query, glob string) string {
	if _, err := path.Match(glob, ""); err != nil {
		return "it is not a well-formed glob, which may have *, ? and [a-z]"
	}
	names := make([]string, len(all))
	for i, q := range all {
		names[i] = q.Name
	}
	word := strings.Trim(glob, "*")
	if closest := queries.Suggest(word, names); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	for _, name := range names {
		if word != "" && strings.Contains(strings.ToLower(name), strings.ToLower(word)) {
			return fmt.Sprintf("did you mean %q?", name)
		}
	}
	return `"eddyq check" lists their names`
}
