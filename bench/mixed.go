package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	mixedValues = 1000 // in each column
	mixedSpan   = mixedValues / 50
)

// A Term wants a column of a wide row to be from Low to High, ends included.
type Term struct{ Column, Low, High int16 }

func (t Term) holds(row *Wide) bool {
	return uint16(int16(row[t.Column])-t.Low) <= uint16(t.High-t.Low)
}

// Format writes the term with a language's forms for one value and for two ends, which take the column's number first.
func (t Term) Format(equal, between string) string {
	switch {
	case t.Low == t.High:
		return fmt.Sprintf(equal, t.Column, t.Low)
	case t.Low == 0:
		return fmt.Sprintf("c%d <= %d", t.Column, t.High)
	case t.High == mixedValues-1:
		return fmt.Sprintf("c%d >= %d", t.Column, t.Low)
	}
	return fmt.Sprintf(between, t.Column, t.Low, t.High)
}

// Mixed are the queries of the workload "mixed", each with its most selective terms first: an equality, a range of 2%,
// and up to three thresholds, all on different columns. 100,000 of them give about one result for each row.
type Mixed [][]Term

func drawTerms(draws *rand.Rand) []Term {
	terms := make([]Term, 2+draws.IntN(4))
	for i, column := range draws.Perm(wideColumns)[:len(terms)] {
		c, value := int16(column), int16(draws.IntN(mixedValues))
		switch {
		case i == 0:
			terms[i] = Term{c, value, value}
		case i == 1:
			low := int16(draws.IntN(mixedValues - mixedSpan))
			terms[i] = Term{c, low, low + mixedSpan - 1}
		case draws.IntN(2) == 0:
			terms[i] = Term{c, 0, value}
		default:
			terms[i] = Term{c, value, mixedValues - 1}
		}
	}
	return terms
}

func newMixed(queries, rows int) *Trial {
	mixed, draws := make(Mixed, queries), queryDraws()
	var entries strings.Builder
	for q := range mixed {
		mixed[q] = drawTerms(draws)
		var written []string // in any order, so that eddyq has to find the best
		for _, i := range draws.Perm(len(mixed[q])) {
			written = append(written, mixed[q][i].Format("c%d = %d", "c%d BETWEEN %d AND %d"))
		}
		fmt.Fprintf(&entries, "  - {name: q%d, sql: SELECT c0 FROM s WHERE %s}\n", q, strings.Join(written, " AND "))
	}
	t := newWide(entries.String(), "", rows, func(_ int, draws *rand.Rand, row *Wide) {
		for c := range row {
			row[c] = draws.Int32N(mixedValues)
		}
	})
	t.Queries = mixed
	t.Closures = func() Counter {
		conditions := make([]func(*Wide) bool, len(mixed))
		for q, terms := range mixed {
			key, rest := terms[0], terms[1:]
			conditions[q] = func(row *Wide) bool { return key.holds(row) && allHold(rest, row) }
		}
		return EachWide(t, countTrue(conditions))
	}
	t.ByHand = func() Counter {
		buckets := mixed.Buckets()
		return EachWide(t, func(row *Wide) (count int) {
			for c, value := range row {
				count += buckets[c][value].Count(row)
			}
			return count
		})
	}
	return t
}

func allHold(terms []Term, row *Wide) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return !t.holds(row) })
}

// A Bucket is the queries with one equality. Their ranges lie together, as few rows get past those.
type Bucket struct {
	ranges     []Term
	thresholds [][]Term
}

// Buckets returns the queries by the column and the value of their equality.
func (mixed Mixed) Buckets() *[wideColumns][mixedValues]Bucket {
	buckets := new([wideColumns][mixedValues]Bucket)
	for _, terms := range mixed {
		b := &buckets[terms[0].Column][terms[0].Low]
		b.ranges, b.thresholds = append(b.ranges, terms[1]), append(b.thresholds, terms[2:])
	}
	return buckets
}

// Count returns the results of a row that has the bucket's value.
func (b *Bucket) Count(row *Wide) (count int) {
	for i, r := range b.ranges {
		if r.holds(row) && allHold(b.thresholds[i], row) {
			count++
		}
	}
	return count
}
