package queries

import "github.com/eddyq/eddyq/queries/cql"

// Suggest returns the candidate that word most likely misspells, ignoring case, or "" if none is close.
func Suggest(word string, candidates []string) string { return cql.Suggest(word, candidates) }
