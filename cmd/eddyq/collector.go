package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A collection takes time for the part of the heap that has pointers, and next to none for the rest. Instances and rows
// lie in flat arrays, so the default, which lets the whole heap double between collections, spends memory for nothing.
// Here the heap may grow by as much as a collection reads, and by these at least.
const (
	leastRoom    = 16 << 20 // bytes
	leastPercent = 10
)

// paceCollector sets the collector's pace anew after each collection, unless the user has set one.
// A memory limit holds either way.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// gcPercent returns how far a heap may grow, given its live bytes and those of them that a collection reads.
func gcPercent(live, scanned uint64) int {
	const smallest = 4 << 20 // the runtime paces a smaller heap as one of this size, and scales that floor by the percentage
	room := max(leastRoom, min(scanned, live))
	return max(leastPercent, int(100*room/max(live, smallest)))
}
