package engine

// fetch reads what retiring some results' instances will read. Among a million instances each of those ten or so
// reads misses the cache, and here the misses of different instances overlap, a level of indirection at a time.
func (e *Engine) fetch(fired []Result) {
	var sum uint64
	for _, r := range fired {
		if q := e.queries[r.Query]; q.Template {
			sum += uint64(q.instances.places[r.Instance].row) + q.compiled.FetchHolds(int32(r.Instance))
			if int(r.Instance) < len(q.fates) {
				sum += q.fates[r.Instance].print
			}
		}
	}
	for _, r := range fired {
		if q := e.queries[r.Query]; q.Template {
			p := q.instances.places[r.Instance]
			for c, columns := 0, q.instances.groups[p.group].values.Columns; c < len(columns); c++ {
				sum += columns[c].Words[p.row]
			}
			sum += e.graph.FetchMembers(q.compiled, int32(r.Instance))
		}
	}
	e.fetched = sum
}
