package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/eddyq/eddyq/internal/stats"
)

// summaryModules is the most modules that a summary lists.
const summaryModules = 20

// WriteSummary prints a run's counters for a person: what came in, how it was routed and what was held.
func WriteSummary(to io.Writer, s *stats.Snapshot, rejected map[string]uint64, took time.Duration) error {
	w := &bytes.Buffer{} // cells between tabs
	summarizeRun(w, s, took)
	if len(s.Streams) > 0 {
		fmt.Fprintln(w, "\nstream\trows\tlate\trejected")
	}
	for _, in := range s.Streams {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", escape([]byte(in.Name)), grouped(in.Accepted), grouped(in.Late), grouped(rejected[in.Name]))
	}
	summarizeModules(w, s.Modules)
	if len(s.SteMs) > 0 {
		fmt.Fprintln(w, "\nSteM\trows held\tmemory\trows evicted")
	}
	for _, m := range s.SteMs {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", escape([]byte(m.Source)), grouped(m.Rows), byteSize(int64(m.Bytes)), grouped(m.Evictions))
	}
	aligned := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	_, err := w.WriteTo(aligned)
	return errors.Join(err, aligned.Flush())
}

func summarizeRun(w *bytes.Buffer, s *stats.Snapshot, took time.Duration) {
	var rows uint64
	for _, in := range s.Streams {
		rows += in.Accepted
	}
	r := s.Routing
	fmt.Fprintf(w, "rows\t%s in %.2fs (%s a second)\n", grouped(rows), took.Seconds(), grouped(perSecond(rows, took)))
	fmt.Fprintf(w, "results\t%s\n", grouped(s.Results))
	fmt.Fprintf(w, "queries\t%s (%s visited by every row)\n", grouped(s.Queries), grouped(s.Unindexed))
	if r.Evaluated > 0 {
		fmt.Fprintf(w, "sharing\t%.1f predicates decided for each one evaluated\n", float64(r.Decided)/float64(r.Evaluated))
	}
	fmt.Fprintf(w, "route changes\t%s\n", grouped(r.RouteChanges))
	fmt.Fprintf(w, "anchor moves\t%s\n", grouped(r.AnchorMoves))
	if r.CostRatio > 0 {
		fmt.Fprintf(w, "route cost\t%.2f times that of the best fixed order\n", r.CostRatio)
	}
}

func summarizeModules(w *bytes.Buffer, modules []stats.Module) {
	if len(modules) == 0 {
		return
	}
	busiest := slices.SortedStableFunc(slices.Values(modules), func(a, b stats.Module) int { return cmp.Compare(b.TuplesIn, a.TuplesIn) })
	fmt.Fprintln(w, "\nmodule\tkind\ttuples in\ttuples out\tselectivity\tcost\ttaken first")
	for _, m := range busiest[:min(len(busiest), summaryModules)] {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%.3g\t%.0f ns\t%.0f%%\n",
			escape([]byte(m.Name)), m.Kind, grouped(m.TuplesIn), grouped(m.TuplesOut), m.Selectivity, m.Cost*1e9, m.RouteShare*100)
	}
	if more := len(busiest) - summaryModules; more > 0 {
		fmt.Fprintf(w, "and %s more, with fewer tuples\n", grouped(more))
	}
}

func perSecond(n uint64, took time.Duration) uint64 {
	return uint64(float64(n) / max(took, time.Microsecond).Seconds())
}

// grouped returns a count with commas between its thousands.
func grouped[N int | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func byteSize(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1000, "kMGTPE"
	for size >= 999.95 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}
