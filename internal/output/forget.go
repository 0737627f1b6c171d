package output

// Forget drops what the encoder holds of the query with an id, so that a deleted query's memory can be collected.
func (e *Encoder) Forget(id uint32) {
	if int(id) < len(e.queries.entries) {
		e.queries.entries[id] = entry[jsonQuery]{}
	}
}
