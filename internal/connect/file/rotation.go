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
	content, _, _ := strings.Cut(mark.Epoch, "-")
	try := func(at string) (same bool, err error) {
		t, err := openTail(at)
		if err != nil {
			return false, err
		}
		err = t.seek(mark.Next)
		same = err == nil && t.epoch() == mark.Epoch
		if same || err == nil && found == nil && strings.HasPrefix(t.epoch(), content) && (mark.Next > 0 || at == path) {
			found, t = t, found
		}
		if t != nil {
			_ = t.file.Close() // it was only read
		}
		return same, err
	}
	// As in successor, the path comes before the listing.
	if same, err := try(path); same || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	others, err := beside(path)
	if err != nil && found != nil {
		return nil, errors.Join(err, found.file.Close())
	}
	for _, other := range slices.Backward(others) {
		if same, _ := try(filepath.Join(filepath.Dir(path), other.Name())); same { // one that cannot be read is passed over
			return found, nil
		}
	}
	return found, err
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

// successor opens the next file to read after one that is finished, or returns nil if there is none yet.
// It opens the path before it looks beside it. Otherwise a file that is rotated in between would be in neither place.
func successor(path string, old *tail) (*tail, error) {
	latest, err := openTail(path)
	if next := nextRotated(path, old); next != "" {
		if latest != nil {
			_ = latest.file.Close() // it was not even read
		}
		return openTail(next)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return latest, err
}
