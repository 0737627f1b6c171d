package rulefile

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A Snapshot is all that loading a rule file took from the disk, so that it can be loaded again, alike, without it.
type Snapshot struct {
	Path       string
	Texts      map[string][]byte   // by path: the rule files, and the files of their tables and parameters
	Matches    map[string][]string // of each included glob
	Identities map[string]string   // the real path of each rule file, by which it is read only once
	WorkDir    string              // the working directory, if a connector has a path that is relative to it
}

// Capture is [Load], and also gives a snapshot, which is complete if no problem is an error.
func Capture(path string, limits Limits) (*Snapshot, *Rules, Problems) {
	s := &Snapshot{path, map[string][]byte{}, map[string][]string{}, map[string]string{}, ""}
	l := newLoader(limits)
	l.store = recorder{s: s}
	l.loadRoot(path)
	keep := func(file Text) {
		if _, kept := s.Texts[file.Value]; kept || file.Value == "" {
			return
		}
		var err error
		if s.Texts[file.Value], err = os.ReadFile(file.Value); err != nil {
			l.fail(file.Place, CannotRead(file.Value, err), "")
		}
	}
	for _, source := range l.rules.Sources {
		keep(source.File)
	}
	for _, q := range l.rules.Queries {
		if q.Params != nil {
			keep(q.Params.File)
		}
	}
	rules, problems := l.finish()
	return s, rules, problems
}

// Load is [Load] from the snapshot alone.
func (s *Snapshot) Load(limits Limits) (*Rules, Problems) {
	l := newLoader(limits)
	l.store, l.rules.Snapshot = s, s
	l.loadRoot(s.Path)
	return l.finish()
}

// Open opens a file that the rules name. A nil snapshot stands for the disk.
func (s *Snapshot) Open(path string) (io.ReadCloser, error) {
	if s == nil {
		return os.Open(path)
	}
	text, err := s.read(path, 0)
	return io.NopCloser(bytes.NewReader(text)), err
}

// A store is where a loader finds files.
type store interface {
	read(path string, limit int) ([]byte, error)
	glob(dir, pattern string) ([]string, error)
	identity(path string) string
	isDir(path string) (bool, error)
	workDir() (string, error)
}

func (s *Snapshot) read(path string, _ int) ([]byte, error) {
	if text, kept := s.Texts[path]; kept {
		return text, nil
	}
	return nil, fs.ErrNotExist
}

func (s *Snapshot) glob(dir, pattern string) ([]string, error) {
	return s.Matches[globKey(dir, pattern)], nil
}

func globKey(dir, pattern string) string { return dir + string(filepath.ListSeparator) + pattern }

func (s *Snapshot) identity(path string) string { return s.Identities[path] }

func (*Snapshot) isDir(string) (bool, error) { return false, nil }

func (s *Snapshot) workDir() (string, error) { return s.WorkDir, nil }

type disk struct{}

func (disk) read(path string, limit int) ([]byte, error) { return readFile(path, limit) }

func (disk) glob(dir, pattern string) ([]string, error) { return glob(dir, pattern) }

func (disk) identity(path string) string { return realPath(path) }

func (disk) isDir(path string) (bool, error) {
	info, err := os.Stat(path)
	return err == nil && info.IsDir(), err
}

func (disk) workDir() (string, error) { return os.Getwd() }

// A recorder is the disk, with its answers noted in a snapshot.
type recorder struct {
	disk
	s *Snapshot
}

func (r recorder) read(path string, limit int) (_ []byte, err error) {
	r.s.Texts[path], err = r.disk.read(path, limit)
	return r.s.Texts[path], err
}

func (r recorder) glob(dir, pattern string) ([]string, error) {
	paths, err := r.disk.glob(dir, pattern)
	r.s.Matches[globKey(dir, pattern)] = paths
	return paths, err
}

func (r recorder) workDir() (_ string, err error) {
	r.s.WorkDir, err = r.disk.workDir()
	return r.s.WorkDir, err
}

func (r recorder) identity(path string) string {
	r.s.Identities[path] = r.disk.identity(path)
	return r.s.Identities[path]
}
