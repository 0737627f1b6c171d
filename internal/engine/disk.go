package engine

import (
	"cmp"
	"errors"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/stem"
)

// routePages returns a function that begins a tuple at one item for each row of a page.
func (e *Engine) routePages(f *compile.Family, cause eddy.Cause, item int, through router) func(*stem.Page) bool {
	return func(page *stem.Page) bool {
		e.routeRows(f, cause, item, column.Selection{Batch: &page.Rows}, page.Instants, through)
		return e.graph.Projector().Excess == nil
	}
}

// routeChangesOnDisk is routeChanges for one item that is a DISK window.
func (e *Engine) routeChangesOnDisk(f *compile.Family, cause eddy.Cause, item int, after, to int64, onlyCancel bool) {
	var only []int64
	if onlyCancel {
		only = e.graph.Projector().Instants
	}
	if disk, visit := f.Items[item].Disk, e.routePages(f, cause, item, f.Index.Route); cause == eddy.Entry {
		disk.Entries(after, to, only, visit)
	} else {
		disk.Departures(after, to, only, visit)
	}
}

// ErrTooLarge is the error for a DISK window whose rows are too many to copy.
var ErrTooLarge = errors.New("the DISK window holds more than 64 MiB")

const largestCopy = 64 << 20

func heldOnDisk(r *stem.DiskReader, at int64, types []column.Type) (*column.Batch, error) {
	rows := column.NewBatch(types...)
	r.Held(at, func(page *stem.Page) bool {
		rows.AppendRange(&page.Rows, 0, page.Rows.Len)
		return rows.Size() <= largestCopy
	})
	if rows.Size() > largestCopy {
		return nil, ErrTooLarge
	}
	return rows, r.Disk().Err()
}

// DiskErr returns the failure of a DISK window from which a query's [Engine.Contents] are computed, or nil.
func (e *Engine) DiskErr(query string) (err error) {
	for _, n := range e.byName[query].compiled.Roots() {
		for _, f := range n.Families() {
			err = cmp.Or(err, f.Err())
		}
	}
	return err
}

// failReaders dooms what depends on a family whose DISK window has failed, so that no wrong result is published.
func (e *Engine) failReaders(f *compile.Family, err error, cutoff int64) {
	if f.Index.Members() == 0 {
		return
	}
	depends := e.graph.Dependents([]compile.Consumer{{Family: f}})
	e.eachRunning(func(q *Query, instance int32, _ *compile.Node) {
		if depends(q.compiled, instance) {
			e.doom(q, instance, cutoff, Failed, "a DISK window that it reads has failed: "+err.Error())
		}
	})
}
