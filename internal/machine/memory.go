package machine

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// defaultMemory returns half of what the process may use: the least of GOMEMLIMIT, its cgroup's limit and the
// machine's memory. It returns 0, for no budget, if none of them is known.
var defaultMemory = sync.OnceValue(func() int {
	const none = math.MaxInt
	least := min(uint64(debug.SetMemoryLimit(-1)), none) // a negative limit only reads
	for _, find := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := find(); err == nil {
			least = min(least, limit)
		}
	}
	if least == none {
		return 0
	}
	return int(least / 2)
})
