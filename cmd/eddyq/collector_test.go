package main

import "testing"

func TestTheHeapGrowsByWhatACollectionReads(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		live, scanned uint64
		want          int
	}{
		{0, 0, 400}, {32 * mb, mb, 50}, {2000 * mb, mb, 10}, {200 * mb, 100 * mb, 50}, {200 * mb, 210 * mb, 100},
	} {
		if got := gcPercent(c.live, c.scanned); got != c.want {
			t.Errorf("with %d bytes live and %d read: %d%%, want %d%%", c.live, c.scanned, got, c.want)
		}
	}
}
