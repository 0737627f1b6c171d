// Package bench times eddyq beside other ways to run many queries, from NDJSON bytes to counted results.
//
// A [Workload] makes rows and queries, a [Contender] runs them, and [Run] times each pair. Machines differ and are
// noisy, so every rate is also given in units of decode: the rate at which encoding/json merely decodes the same
// rows into a struct, measured in turn with it.
//
//	go test ./bench -run '^$' -bench . -cpu 1
//
// To add a workload, write a function that returns its [Trial], and list it in [Workloads].
// The peers are in a module of their own, in the folder peers.
package bench

import (
	"bytes"
	"math/rand/v2"
)

// A Workload is a kind of query, over a kind of row.
type Workload struct {
	Name    string
	Queries []int // the numbers of queries to time
	New     func(queries, rows int) *Trial
}

// Workloads are all that are timed.
var Workloads = []Workload{
	{"alerts", []int{1000, 100_000, 1_000_000}, newAlerts},
	{"alerts-zipf", []int{1000, 100_000}, newZipfAlerts},
	{"crossing", []int{1000, 100_000, 1_000_000}, newCrossing},
	{"ranges", []int{1000, 10_000, 100_000}, newRanges},
	{"ranges-wide", []int{1000, 100_000}, newWideRanges},
	{"mixed", []int{1000, 100_000}, newMixed},
	{"drift", []int{1000, 100_000}, newDrift},
	{"detections", []int{10, 100, 1000, 10_000, 100_000}, newSharedDetections},
	{"joins", []int{100, 1000, 10_000}, newJoins},
	{"averages", []int{10, 100}, newAverages},
}

// A Trial is a workload at one size. The same size gives the same trial.
type Trial struct {
	Rules  string // a rule file, which may name params.csv
	Params string // that file
	Inputs []Input
	Rows   int // in all the inputs

	// Record points to a struct that has a row's fields, for encoding/json.
	Record any
	// Queries are the queries as data, for contenders that take no SQL, such as [Alerts] or [Ranges].
	Queries any

	// Closures and ByHand build the baselines: a loop over one Go closure for each query, and an index written for
	// this workload alone.
	Closures, ByHand func() Counter
}

// An Input is the rows of one stream, as NDJSON.
type Input struct {
	Stream string
	Text   []byte
}

// A Counter reads a trial's inputs once, and returns the number of results.
type Counter func() (int, error)

// Rows and queries are drawn apart, so that neither depends on how many there are of the other.
func rowDraws() *rand.Rand   { return rand.New(rand.NewPCG(1, 1)) }
func queryDraws() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// cutLines splits text after n lines, or at its end.
func cutLines(text []byte, n int) (head, rest []byte) {
	end := 0
	for ; n > 0 && end < len(text); n-- {
		end += bytes.IndexByte(text[end:], '\n') + 1
	}
	return text[:end], text[end:]
}
