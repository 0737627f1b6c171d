package control

import (
	"strconv"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

func TestSplittingAllocatesNothingForEachRow(t *testing.T) {
	const count = 20_000
	rows := column.NewBatch(column.String, column.Int)
	for i := range count {
		rows.AppendValues(column.StringValue(strconv.Itoa(i)), column.IntValue(int64(i)))
	}
	got := testing.AllocsPerRun(2, func() {
		d := delivery{Client: &Client{all: make([]int, 4)}, whole: machine.Part{Rows: rows}}
		total := 0
		for _, p := range d.split([]int{0}) {
			total += p.Part.Rows.Len
			encode(&p.question)
		}
		if total != count {
			t.Errorf("the parts have %d rows", total)
		}
	})
	if got > count/100 {
		t.Errorf("%v allocations", got)
	}
}
