package expr

import "github.com/eddyq/eddyq/internal/partition"

func partitionOf(c call) {
	c.words(func(i int) (uint64, bool) {
		var key partition.Key
		for _, x := range c.args[1:] {
			key = key.With(x.vec, i&x.mask)
		}
		return uint64(key.Among(int(c.args[0].int(i)))), true
	})
}
