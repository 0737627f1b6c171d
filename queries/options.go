package queries

// Options are what a rule may say about a query's results, beside its text.
type Options struct {
	Alert    *Hold
	Throttle *Hold
	Once     bool
}

// A Hold is an alert or a throttle, as written.
type Hold struct {
	By     []string // output columns
	HasBy  bool     // whether By was written, even if empty
	Period string   // `for` or `every`: a duration such as "5m", a parameter such as ":wait", or ""
}
