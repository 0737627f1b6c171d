package expr

// A cache keeps what is costly to make from a text, within a budget of bytes. Failures are kept too.
type cache[T any] struct {
	entries map[string]cached[T]
	size    int
}

type cached[T any] struct {
	value T
	size  int
}

// get returns the value for key, which load makes, with an estimate of its size, if it is not there.
func (c *cache[T]) get(key []byte, budget int, load func(string) (value T, size int)) T {
	if entry, ok := c.entries[string(key)]; ok {
		return entry.value
	}
	const entrySize = 64
	name := string(key)
	value, size := load(name)
	size += entrySize + len(name)
	// Map order picks victims at random. Evicting the oldest would miss every time
	// on a cycle through slightly more keys than fit, which is how parameters arrive.
	for victim, entry := range c.entries {
		if c.size+size <= budget {
			break
		}
		delete(c.entries, victim)
		c.size -= entry.size
	}
	if c.entries == nil {
		c.entries = make(map[string]cached[T])
	}
	c.entries[name] = cached[T]{value, size}
	c.size += size
	return value
}
