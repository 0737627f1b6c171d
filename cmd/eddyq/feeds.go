package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/infer"
	"github.com/eddyq/eddyq/internal/replay"
)

// A feed is the files of one stream or table.
type feed struct {
	name      string
	paths     []string
	previews  []*replay.Preview
	rows      int   // those that were inferred from
	malformed error // the first row that is
	*infer.Declaration
}

// gatherFeeds sorts arguments of the form [NAME=]FILE by their names. Standard input is called stdinName if it has none.
func gatherFeeds(args []string, stdinName string) (feeds []*feed, err error) {
	usedStdin := false
	for _, arg := range args {
		name, pattern, named := strings.Cut(arg, "=")
		if !named || name == "" || strings.ContainsAny(name, `/\`) || len(replay.Expand(arg)) > 0 {
			name, pattern = "", arg // a path may have a "=" of its own
		} else if pattern == "" {
			return nil, fmt.Errorf("%q names no file: write %sFILE, with no spaces", arg, arg)
		}
		for _, path := range dataFiles(pattern) {
			own := infer.StreamName(path)
			if path == "-" {
				if usedStdin {
					return nil, errors.New(`standard input can be read only once: give one "-"`)
				}
				own, usedStdin = cmp.Or(stdinName, own), true
			}
			own = cmp.Or(name, own)
			at := slices.IndexFunc(feeds, func(f *feed) bool { return strings.EqualFold(f.name, own) })
			if at < 0 {
				at, feeds = len(feeds), append(feeds, &feed{name: own})
			}
			feeds[at].paths = append(feeds[at].paths, path)
		}
	}
	return feeds, nil
}

var dataEnding = regexp.MustCompile(`(?i)^[^.].*\.(csv|tsv|json|jsonl|ndjson)(\.(gz|zst|zstd))?$`)

// dataFiles returns the files that a path, a glob or a directory stands for. With none it returns the pattern,
// so that opening it says what is wrong.
func dataFiles(pattern string) (paths []string) {
	var entries []os.DirEntry
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		entries, _ = os.ReadDir(pattern)
	} else {
		paths = replay.Expand(pattern)
	}
	for _, e := range entries {
		if !e.IsDir() && dataEnding.MatchString(e.Name()) {
			paths = append(paths, filepath.Join(pattern, e.Name()))
		}
	}
	if len(paths) == 0 {
		return []string{pattern}
	}
	return paths
}
