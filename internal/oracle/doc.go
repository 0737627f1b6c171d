// Package oracle checks the engine against the definition of the query language. It holds only tests.
//
// A scenario is some streams and tables, and a list of steps: rows, ticks of the wall clock, advances of a stream,
// readings of a relation, and queries and instances that come and go. It is run through a machine, from rule text, and
// also worked out by a model that shares no code with the planner or the engine. Each query and instance must get the
// same results in the same order, and hold the same rows when it is read.
//
// The model is a small relational algebra whose terms print themselves as SQL and evaluate themselves by brute
// force. It keeps no operator state: every relation is computed afresh from the whole history.
//
//	value, expr, scalar    values and scalar expressions
//	aggregate, subquery    expressions over a group, over a relation, and over the row before
//	window, from, relation what a FROM and a SELECT hold at one instant
//	query, results, hold   the results that this gives over time; alerts and throttles
//	contents               what a reading of a relation finds
//	statement              definitions as statements, and StreamSQL's spellings
//	history                when each row takes effect, and how far each clock has run
//	registry, life         when each query and instance starts and stops, and which rows it sees
//	open                   what the model does not answer, and why
//	random_*               the generator
//	drive, check           running a scenario through a machine, comparing, and shrinking a failure
//	restart                the same through a log, with reloads, checkpoints and restarts
//	alone                  the invariant, which needs no model: a query gives alone what it gives in a crowd
//	cluster*               the partitions of a cluster give together what one machine gives, or refuse the query
//	crash*                 a service that keeps losing power gives what an unbroken one gives
//
// Every source, named query and subquery in a FROM has the same columns, so any of them can stand in any place.
// To add to the language, write one more expr, from or relation, and have the generator pick it.
//
//	go test ./internal/oracle                          # the usual seeds
//	go test ./internal/oracle -seeds 20000 -long 20    # more of them; -from sets the first
//	go test ./internal/oracle -run Short -seed 17      # one again
//	go test ./internal/oracle -run Crashes -crashes 1000
package oracle
