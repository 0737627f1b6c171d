package feed

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
)

// Each line of a script is `CLOCK STEP > TIMES`: a step, and the rows that may then go. All times are in seconds,
// and merge_wait is 10. A step is a batch of the partition a or b, which is behind if it ends in +, or stop or start.
func TestMerging(t *testing.T) {
	for name, c := range map[string]struct {
		lateness time.Duration
		script   string
	}{
		"a partition that has not begun, or is behind, is waited for": {script: `
			100 a 1 4 9 >
			500 >
			500 b 2 + > 1 2
			900 >
			900 b 5 > 4 5 9`},
		"a burst into quiet partitions is put in order": {script: `
			100 a >
			100 b >
			500 a 3 >
			509 b 2 > 2
			510 > 3`},
		"a backlog waits for a silent partition once": {script: `
			100 b >
			100 a 1 + >
			110 > 1
			111 a 2 + > 2
			112 b 3 >
			113 a 4 + > 3
			122 > 4`},
		"the wait does not run while the source is held up": {script: `
			100 b >
			100 a 2 >
			101 stop >
			200 start >
			205 b 1 > 1
			209 > 2`},
		"a time in the future does not excuse a partition": {script: `
			100 a 99 9000 >
			100 b >
			110 > 99 9000
			200 b 150 >
			201 a 140 > 140`},
		"live rows rely on the lateness, and old ones do not": {lateness: 10 * time.Second, script: `
			100 b >
			200 a 199 > 199
			300 a 250 >
			310 > 250`},
	} {
		t.Run(name, func(t *testing.T) {
			m := merger{wait: 10 * time.Second, lateness: c.lateness, clock: clock{zero: time.Unix(0, 0)}}
			m.open([]string{"a", "b"})
			for line := range strings.Lines(strings.TrimSpace(c.script)) {
				step, want, _ := strings.Cut(line, ">")
				if got := m.play(strings.Fields(step)); !slices.Equal(got, strings.Fields(want)) {
					t.Fatalf("%s gave %v", strings.TrimSpace(line), got)
				}
			}
		})
	}
}

func seconds(word string) time.Time {
	n, _ := strconv.ParseInt(word, 10, 64)
	return time.Unix(n, 0)
}

func (m *merger) play(step []string) (times []string) {
	switch now := seconds(step[0]); {
	case len(step) == 1:
	case step[1] == "stop":
		m.clock.stop(now)
	case step[1] == "start":
		m.clock.start(now)
	default:
		p, behind := &parcel{rows: column.NewBatch(column.Timestamp), mark: connect.Mark{Partition: step[1]}, read: now}, int64(0)
		for _, word := range step[2:] {
			if word == "+" {
				behind = 1
			} else {
				p.rows.AppendValues(column.TimestampValue(seconds(word).UnixNano()))
				p.offsets = append(p.offsets, 0)
			}
		}
		m.add(p, behind)
	}
	var l load
	m.take(&l, seconds(step[0]))
	for _, place := range l.order {
		p := &l.pieces[slices.IndexFunc(l.pieces, func(p piece) bool { return p.place == place && p.from < p.to })]
		times = append(times, fmt.Sprint(p.rows.Columns[0].Int(p.from)/1e9))
		p.from++
	}
	return times
}

func TestAPartitionThatWaitsBecomesCrowded(t *testing.T) {
	for _, timed := range []int{0, -1} {
		m := merger{column: timed, wait: time.Second}
		m.open([]string{"a", "b"})
		p := &parcel{rows: column.NewBatch(column.Timestamp), mark: connect.Mark{Partition: "a"}, size: mostRoom}
		p.rows.AppendValues(column.TimestampValue(1))
		m.add(p, 0)
		var l load
		if m.take(&l, time.Now()); m.isCrowded(m.byName["a"]) != (timed == 0) || m.isCrowded(m.byName["b"]) {
			t.Errorf("with the time in column %d, %d bytes wait", timed, m.byName["a"].size)
		}
	}
}
