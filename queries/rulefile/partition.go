package rulefile

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

const tablesAreWhole = "in a cluster, every table reaches every partition, so that any stream can join it; remove this"

func (d *decoder) partitionBy(s *Source, e entry) {
	names, ok := d.texts(e)
	if ok && len(names) == 0 {
		d.fail(e.key.Place, "partition_by is empty", "name the columns whose values choose a row's partition, or leave it out")
	}
	for _, name := range names {
		switch i := d.columnIndex(s, name); {
		case i < 0:
		case slices.Contains(s.PartitionBy, i):
			d.fail(name.Place, Quote(name.Value)+" is in partition_by twice", "")
		case s.Columns[i].Type == column.JSON || s.Columns[i].Type.IsArray():
			d.fail(name.Place, fmt.Sprintf("the partition_by column %s is of type %s", Quote(name.Value), s.Columns[i].Type),
				"a key is made of single values; to use one inside JSON, declare it as a column, such as venue.id: string")
		default:
			s.PartitionBy = append(s.PartitionBy, i)
		}
	}
}

func (d *decoder) broadcast(s *Source, e entry) {
	before := d.errors
	switch on := d.flag(e); {
	case d.errors > before:
	case s.Table && !on:
		d.fail(e.key.Place, "a table cannot have broadcast: false", tablesAreWhole)
	case on && len(s.PartitionBy) > 0:
		d.fail(e.key.Place, `a stream cannot have both "partition_by" and "broadcast"`,
			"partition_by gives each row to one partition, and broadcast gives it to all; keep one")
	default:
		s.Broadcast = on && !s.Table
	}
}
