package file

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/connect"
)

// Each case looks for the file at the path just as that is rotated, and must get it under one name or the other.
func TestAFileThatIsRotatedDuringTheSearchIsFound(t *testing.T) {
	searches := map[string]func(path string, old, wanted *tail) (*tail, error){
		"after the one before": func(path string, old, _ *tail) (*tail, error) { return successor(path, old) },
		"by its mark": func(path string, _, wanted *tail) (*tail, error) {
			return find(path, connect.Mark{Epoch: wanted.epoch()})
		},
	}
	for name, search := range searches {
		r := &rig{t: t, folder: t.TempDir()}
		for n := range 200 { // so that listing the folder takes a while
			r.must(os.WriteFile(filepath.Join(r.folder, fmt.Sprint("app.other", n)), nil, 0o600))
		}
		create := func() *tail {
			r.write("", lines("x"))
			created, err := openTail(r.path(""))
			r.must(err)
			return created
		}
		old := create()
		r.rename("", "-1000")
		wanted := create()
		for n := 1001; n < 1100; n++ {
			var searching sync.WaitGroup
			var got *tail
			var err error
			searching.Go(func() { got, err = search(r.path(""), old, wanted) })
			_, _ = os.ReadDir(r.folder) // to let it get going
			r.rename("", fmt.Sprint("-", n))
			next := create()
			searching.Wait()
			if r.must(err); got == nil || !os.SameFile(got.info, wanted.info) {
				t.Fatalf("%s: missed the file at rotation %d", name, n)
			}
			got.file.Close()
			old.file.Close()
			old, wanted = wanted, next
		}
		old.file.Close()
		wanted.file.Close()
	}
}
