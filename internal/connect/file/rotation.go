package file

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/connect"
)

// beside lists the other files in a path's folder whose names begin as its does, less the extension.
func beside(path string) (all []fs.FileInfo, err error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	base := filepath.Base(path)
	for _, entry := range entries {
		if name := entry.Name(); name != base && strings.HasPrefix(name, strings.TrimSuffix(base, filepath.Ext(base))) {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				all = append(all, info)
			}
		}
	}
	slices.SortFunc(all, byAge)
	return all, err
}

var digits = regexp.MustCompile(`[0-9]+`)

// byAge puts the oldest first. Where times tie, a larger count is older, and a larger date is newer.
func byAge(a, b fs.FileInfo) int {
	byName := cmp.Or(cmp.Compare(len(a.Name()), len(b.Name())), cmp.Compare(a.Name(), b.Name()))
	if numbers := digits.FindAllString(a.Name(), -1); !slices.ContainsFunc(numbers, func(n string) bool { return len(n) >= 4 }) {
		byName = -byName
	}
	return cmp.Or(a.ModTime().Compare(b.ModTime()), byName)
}

// find returns the file of a mark, opened at it, or nil. That is the same file under any name near the path,
// or else a copy of it: first at the path, and then the newest.
func find(path string, mark connect.Mark) (found *tail, err error) {
	others, err := beside(path)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	for _, other := range slices.Backward(others) {
		paths = append(paths, filepath.Join(filepath.Dir(path), other.Name()))
	}
	content, _, _ := strings.Cut(mark.Epoch, "-")
	for _, at := range paths {
		t, failure := openTail(at)
		if failure != nil {
			if at == path && !errors.Is(failure, fs.ErrNotExist) {
				return nil, failure
			}
			continue
		}
		failure = t.seek(mark.Next)
		same := failure == nil && t.epoch() == mark.Epoch
		if same || failure == nil && found == nil && strings.HasPrefix(t.epoch(), content) && (mark.Next > 0 || at == path) {
			found, t = t, found
		}
		if t != nil {
			_ = t.file.Close() // it was only read
		}
		if same {
			break
		} else if failure != nil && at == path {
			return nil, failure
		}
	}
	return found, nil
}

// nextRotated returns the file that was rotated after one, if any: the next by age whose name differs only in its numbers.
func nextRotated(path string, old *tail) string {
	all, _ := beside(path) // with no list, the path itself is all that can be tried
	at := slices.IndexFunc(all, func(info fs.FileInfo) bool { return os.SameFile(info, old.info) })
	if at < 0 {
		return ""
	}
	shape := digits.ReplaceAllString(all[at].Name(), "0")
	now, _ := os.Stat(path)
	for _, info := range all[at+1:] {
		if digits.ReplaceAllString(info.Name(), "0") == shape && !os.SameFile(info, now) {
			return filepath.Join(filepath.Dir(path), info.Name())
		}
	}
	return ""
}

// successor opens the next file to read after one that is finished. It returns nil if that is the one at the path.
func successor(path string, old *tail) (*tail, error) {
	if next := nextRotated(path, old); next != "" {
		return openTail(next)
	}
	return nil, nil
}
