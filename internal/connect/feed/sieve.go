package feed

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	shares "github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/queries/plan"
)

// Reads reports whether the machine with a share reads the source of a stream or table. Any that does reads all of it.
func Reads(share shares.Share, s *catalog.Source) bool {
	return share.Index == shares.Home || s.Table != nil || s.Broadcast || len(s.PartitionBy) > 0
}

// SpreadAlike reports whether two declarations give each row to the same machines of a cluster.
func SpreadAlike(a, b *catalog.Source) bool {
	return a.Broadcast == b.Broadcast && slices.Equal(a.PartitionBy, b.PartitionBy)
}

// A sieve keeps the rows of a keyed stream that belong to one machine of a cluster.
//
// It comes after the merge, so all rows tell how far their partition of the source has got, whoever keeps them,
// and a mark means the same under any key.
type sieve struct {
	share  shares.Share
	key    []int
	column int   // of event time, or plan.NoTime
	latest int64 // the latest such time of any row

	owners, mine []int32
	kept         *column.Batch
}

// newSieve returns nil if the machine keeps every row.
func newSieve(share shares.Share, s *catalog.Source) *sieve {
	if share.Count < 2 || s.Stream == nil || len(s.PartitionBy) == 0 {
		return nil
	}
	return &sieve{share: share, key: s.PartitionBy, column: s.Stream.Time, latest: math.MinInt64, kept: column.NewBatch(s.Schema.Types()...)}
}

// sift returns the machine's own rows, which are valid until the next call, or nil if there are none.
func (s *sieve) sift(rows *column.Batch) *column.Batch {
	if s.column != plan.NoTime {
		for _, word := range rows.Columns[s.column].Words {
			s.latest = max(s.latest, int64(word))
		}
	}
	s.owners, s.mine = shares.Assign(rows, s.key, s.share.Count, s.owners), s.mine[:0]
	for row, owner := range s.owners {
		if int(owner) == s.share.Index {
			s.mine = append(s.mine, int32(row))
		}
	}
	if len(s.mine) == 0 {
		return nil
	}
	s.kept.Reset()
	s.kept.AppendRows(rows, s.mine)
	return s.kept
}
