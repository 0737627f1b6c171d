package rulefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/eddyq/eddyq/queries"
)

const wildcards = "*?["

func (d *decoder) includeList(e entry) {
	if isNull(e.value) {
		return
	}
	patterns, ok := d.texts(e)
	d.includes = append(d.includes, patterns...)
	d.rules.Incomplete = d.rules.Incomplete || !ok
}

// include loads the file that a path names, or those that a glob matches.
func (l *loader) include(pattern Text) {
	if !strings.ContainsAny(pattern.Value, wildcards) {
		if file, ok := l.existingFile(pattern); ok {
			l.load(file.Value, pattern.Problem)
		} else {
			l.rules.Incomplete = true
		}
		return
	}
	paths, err := l.store.glob(pattern.file.dir, pattern.Value)
	switch {
	case err != nil:
		l.fail(pattern.Place, fmt.Sprintf("bad pattern %s: %v", Quote(pattern.Value), err),
			"a pattern may use *, ? and [a-z], each within one folder's names, as in rules/*/*.yaml")
		l.rules.Incomplete = true
	case len(paths) == 0:
		l.problems = append(l.problems, pattern.Warning(Quote(pattern.Value)+" matches no file", relativeHint))
	}
	for _, path := range paths {
		l.load(path, pattern.Problem)
	}
}

// glob returns the files that match a pattern, in order. As in a shell, a wildcard does not match a leading
// dot, which keeps editors' lock files out. Wildcards in the name of dir are only text.
func glob(dir, pattern string) ([]string, error) {
	pattern = filepath.ToSlash(pattern)
	if strings.Contains(pattern, "**") {
		return nil, errors.New("** is not supported")
	}
	fixed := strings.LastIndexByte(pattern[:strings.IndexAny(pattern, wildcards)], '/') + 1
	dir, pattern = resolve(dir, pattern[:fixed]+"."), path.Clean(pattern[fixed:])
	names, err := fs.Glob(os.DirFS(dir), pattern)
	var paths []string
	for _, name := range names {
		if strings.Count("/"+name, "/.") > strings.Count("/"+pattern, "/.") {
			continue
		}
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err != nil || !info.IsDir() {
			paths = append(paths, file)
		}
	}
	return paths, err
}

const relativeHint = "a path is relative to the file that names it"

// existingFile returns a path resolved, or reports that there is no such file.
func (l *loader) existingFile(name Text) (Text, bool) {
	if l.live {
		l.fail(name.Place, "a request cannot name the file "+Quote(name.Value),
			"leave it out, and POST the rows to /v1/tables/NAME or /v1/queries/NAME/params")
		return Text{}, false
	}
	path := resolve(name.file.dir, name.Value)
	switch isDir, err := l.store.isDir(path); {
	case err != nil:
		l.fail(name.Place, CannotRead(path, err), missingFileHint(path))
	case isDir:
		l.fail(name.Place, fmt.Sprintf("%q is a folder, not a file", path), "")
	default:
		return Text{path, name.Place}, true
	}
	return Text{}, false
}

func missingFileHint(path string) string {
	siblings, _ := os.ReadDir(filepath.Dir(path)) // with none to offer, the general hint serves
	names := make([]string, len(siblings))
	for i, sibling := range siblings {
		names[i] = sibling.Name()
	}
	if closest := queries.Suggest(filepath.Base(path), names); closest != "" && closest != filepath.Base(path) {
		return didYouMean(closest)
	}
	return relativeHint
}

func resolve(dir, path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// realPath returns one spelling for all the paths of a file, as far as the system tells.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}
