package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries"
)

// Open prepares to replay the files that tables name, and those in args: each a NAME=FILE, or a FILE for the
// streams. A FILE may be "-" or a glob. It reads nothing, so an error is a mistake in the arguments.
func Open(m *machine.Machine, args []string, o Options) (*Replay, error) {
	r := &Replay{machine: m, options: o, earliest: forever, reached: never, stop: forever}
	for _, s := range m.Sources() {
		r.sources = append(r.sources, newSource(s))
	}
	slices.SortStableFunc(r.sources, func(a, b *source) int { return a.order() - b.order() })

	op := opener{Replay: r, parsers: map[*source]*codec.Parser{}}
	var errs []error
	for _, s := range r.sources {
		if s.File != "" {
			errs = append(errs, op.add(s, s.File))
		}
	}
	for _, arg := range args {
		errs = append(errs, op.argument(arg))
	}
	if err := errors.Join(errs...); err != nil {
		r.Close()
		return nil, err
	}
	// A table's changes at an instant must reach the machine before the streams' rows at that instant.
	slices.SortStableFunc(r.files, func(a, b *file) int { return a.lanes[0].source.order() - b.lanes[0].source.order() })
	for _, f := range r.files {
		r.progress.Size += f.size
	}
	if slices.ContainsFunc(r.files, func(f *file) bool { return f.live }) {
		r.progress.Size = 0
	}
	return r, nil
}

type opener struct {
	*Replay
	parsers   map[*source]*codec.Parser // under nil, the one for files with no name
	usedStdin bool
}

func (op *opener) argument(arg string) error {
	name, path, named := strings.Cut(arg, "=")
	at := slices.IndexFunc(op.sources, func(s *source) bool { return strings.EqualFold(s.Name, name) })
	switch {
	case named && at >= 0 && path == "":
		return fmt.Errorf("%q names no file: write %sFILE, with no spaces", arg, arg)
	case named && at >= 0:
		return op.addAll(op.sources[at], path)
	case len(Expand(arg)) > 0:
		return op.addAll(nil, arg) // a path may have a "=" of its own
	case named && !strings.ContainsAny(name, `/\`):
		return op.unknownName(name)
	case at >= 0:
		return fmt.Errorf("%q is a %s, not a file: write %s=FILE", arg, op.sources[at].Kind(), arg)
	}
	return op.addAll(nil, arg)
}

func (op *opener) unknownName(name string) error {
	var names []string
	for _, s := range op.sources {
		names = append(names, s.Name)
	}
	hint := "the rules declare " + strings.Join(names, ", ")
	if closest := queries.Suggest(name, names); closest != "" {
		hint = fmt.Sprintf("did you mean %q?", closest)
	} else if len(names) == 0 {
		hint = "the rules declare none"
	}
	return fmt.Errorf("there is no stream or table named %q: %s", name, hint)
}

// Expand returns the files that a path stands for. A shell leaves the glob in NAME=*.csv alone.
func Expand(path string) []string {
	if _, err := os.Lstat(path); err == nil || path == "-" {
		return []string{path}
	}
	matches, _ := filepath.Glob(path) // a malformed pattern is the name of a missing file
	return matches
}

func (op *opener) addAll(s *source, pattern string) error {
	paths := Expand(pattern)
	if len(paths) == 0 {
		paths = []string{pattern}
	}
	for _, path := range paths {
		if s != nil && s.File != "" && sameFile(path, s.File) {
			continue // loading it twice would double the rows of a table with no key
		}
		if err := op.add(s, path); err != nil {
			return err
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// add opens a file for a source, or for all the streams if s is nil.
func (op *opener) add(s *source, path string) error {
	targets := []*source{s}
	if s == nil {
		targets = slices.DeleteFunc(slices.Clone(op.sources), func(s *source) bool { return s.Table != nil })
	}
	if len(targets) == 0 {
		return fmt.Errorf("the rules declare no stream for %q: give a table's file as NAME=FILE", path)
	}
	parser, err := op.parser(s, targets)
	if err != nil {
		return err
	}
	f, err := op.open(path)
	if err != nil {
		return err
	}
	f.reader = newReader(parser, f.input, f.name)
	for i, target := range targets {
		l := &lane{file: f, source: target, schema: i, high: never, given: never}
		f.lanes, target.lanes = append(f.lanes, l), append(target.lanes, l)
	}
	op.files = append(op.files, f)
	return nil
}

func (op *opener) parser(s *source, targets []*source) (parser *codec.Parser, err error) {
	if op.parsers[s] == nil {
		limits := op.machine.Limits()
		o := codec.Options{Limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth}}
		for _, target := range targets {
			o.Schemas = append(o.Schemas, target.Schema)
		}
		op.parsers[s], err = codec.NewParser(o)
	}
	return op.parsers[s], err
}

func (op *opener) open(path string) (*file, error) {
	if path == "-" {
		if op.usedStdin {
			return nil, errors.New(`standard input can be read only once: give one "-", with _stream in each row`)
		}
		op.usedStdin = true
	}
	for _, p := range op.options.Previews {
		if p.path == path && p.file.live {
			return p.resume(), nil
		}
	}
	return openFile(path, op.options.Stdin)
}

// openFile opens a path or "-", with errors that a user can act on.
func openFile(path string, stdin io.Reader) (*file, error) {
	if path == "-" {
		return openStdin(stdin), nil
	}
	f, err := openPath(path)
	switch pathErr, _ := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, errDirectory):
		return nil, fmt.Errorf("%q is a directory: name the files in it, as in %q", path, filepath.Join(path, "*.csv"))
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read %q: no such file%s", path, suggestFile(path))
	case pathErr != nil:
		return nil, fmt.Errorf("cannot read %q: %w", path, pathErr.Err)
	}
	return f, err
}

func suggestFile(path string) string {
	dir, base := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // with none, there is nothing to suggest
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	if closest := queries.Suggest(base, names); closest != "" && closest != base {
		return fmt.Sprintf("; did you mean %q?", dir+closest)
	}
	return ""
}
