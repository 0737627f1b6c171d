package stem

// A Space is where DISK windows keep what need not fit in memory. It is handed in, as the engine opens no file.
type Space interface {
	// Create returns a new, empty shelf.
	Create() Shelf
	// Open returns a shelf that was there when the engine was saved.
	Open(id uint64) Shelf
	// Linger makes the reads until Rest cheaper, above all those in the order of their keys. The two do not nest.
	Linger()
	Rest()
	// Err returns the first failure. From then on the shelves ignore writes and seem empty.
	Err() error
}

// A Shelf maps keys to values, in the order of the keys. A write says what it replaces, so that the space can
// take it back after a crash without having to read first. The shelf keeps none of its arguments.
type Shelf interface {
	ID() uint64
	// Add sets a key that has no value.
	Add(key, value []byte)
	Replace(key, old, value []byte)
	Remove(key, old []byte)

	// Get returns a key's value, which is valid until the next Get from this shelf.
	Get(key []byte) (value []byte, found bool)
	// Scan visits the keys in [from, to) until visit returns false. An empty to is the end.
	// Visit may use other shelves, and may not keep its arguments.
	Scan(from, to []byte, visit func(key, value []byte) bool)

	// Drop gives up the shelf, with all that it holds.
	Drop()
}
