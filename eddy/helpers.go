package eddy

// Worker returns the eddy by which a worker routes. That is e itself for worker 0. The others may run at the same
// time, through the flows of e, if the modules allow it. Each learns its own routes, so they share nothing that changes.
func (e *Eddy) Worker(number int) *Eddy { return e.crew[number] }

// twin returns the worker's own copy of a flow, which it opens when it first needs it.
func (e *Eddy) twin(f *Flow) *Flow {
	if f.twins[e.worker] == nil {
		twin := e.open(f.spec)
		for i := range twin.stations {
			twin.stations[i].place = f.stations[i].place
		}
		twin.tallies, f.twins[e.worker] = f.course.talliesOf(e.worker), twin
	}
	return f.twins[e.worker]
}
