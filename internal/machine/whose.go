package machine

import (
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/partition"
)

// Elsewhere returns the partition that would have a query deal with a row of a stream, unless this machine would.
func (m *Machine) Elsewhere(q *Query, s *catalog.Source, row *column.Batch) (other int, isOther bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	share := m.options.Share
	switch {
	case !share.InCluster():
		return 0, false
	case len(s.PartitionBy) > 0:
		other = int(partition.Assign(row, s.PartitionBy, share.Count, nil)[0])
	case s.Broadcast && !q.Home:
		other = share.Index
	default:
		other = partition.Home
	}
	return other, other != share.Index
}

// Share returns the machine's place in a cluster.
func (m *Machine) Share() partition.Share { return m.options.Share }
