package oracle

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/store"
)

func (sc *scenario) isLogged() bool { return !sc.isReplay && sc.seed%2 == 0 }

// A service is a machine with a data folder, which takes its definitions by reloads, and can be restarted.
// None of that may change a result.
type service struct {
	options machine.Options
	disk    vfs.FS
	folder  *store.Store
	files   map[string][]byte
	named   map[string]string // the file of each query
	added   int
}

func newService(o machine.Options) *service {
	return &service{options: o, disk: vfs.NewMem(), files: map[string][]byte{}, named: map[string]string{}}
}

// start returns the machine that the folder holds, without the results that it gives again on the way.
func (s *service) start() (m *machine.Machine, err error) {
	if s.folder != nil {
		if err := s.folder.Close(); err != nil {
			return nil, err
		}
	}
	if s.folder, err = store.Open(store.Options{FS: s.disk, Path: "data", CacheBytes: 1 << 10}); err != nil {
		return nil, err
	}
	o, isUp := s.options, false
	o.Deliver = func(results *engine.Results) {
		if isUp {
			s.options.Deliver(results)
		}
	}
	m, err = machine.Open(s.folder, o)
	isUp = true
	return m, err
}

func (s *service) add(query string, f file) {
	s.added++
	s.named[query] = fmt.Sprintf("/%06d%s", s.added, path.Ext(f.name))
	s.files[s.named[query]] = []byte(f.text)
}

func (s *service) reload(m *machine.Machine) error {
	e := catalog.ReloadText("/all.yaml", "include: ["+strings.Join(slices.Sorted(maps.Keys(s.files)), ", ")+"]")
	e.Files.Identities = map[string]string{}
	for name, text := range s.files {
		e.Files.Texts[name], e.Files.Identities[name] = text, name
	}
	_, err := m.Edit(e)
	return err
}

// define adds files, of which the last defines the named query, if there is a name.
func (d *driver) define(query string, files ...file) (err error) {
	for _, f := range files {
		if d.service != nil {
			d.service.add(query, f)
		} else if _, err = d.machine.Define(f.name, []byte(f.text), ""); err != nil {
			return err
		}
	}
	if d.service != nil {
		err = d.service.reload(d.machine)
	}
	return err
}

func (d *driver) drop(query string) error {
	if d.service == nil {
		return d.machine.RemoveQuery(query)
	}
	delete(d.service.files, d.service.named[query])
	return d.service.reload(d.machine)
}

// disturb takes a checkpoint, restarts, or does both, about ten times in a scenario.
func (d *driver) disturb() (err error) {
	if d.service == nil || d.random.IntN(len(d.steps)) >= 10 {
		return nil
	}
	how := d.random.IntN(4)
	if how > 0 {
		err = d.machine.Checkpoint()
	}
	if how < 3 && err == nil {
		d.machine, err = d.service.start()
	}
	return err
}
