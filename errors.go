package eddyq

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/queries"
)

// Errors to tell apart with [errors.Is].
var (
	// ErrClosed is for a call after [Engine.Close] or [Engine.Finish].
	ErrClosed = errors.New("the engine is closed")
	// ErrNotFound is for a name that no stream, table or query has.
	ErrNotFound = errors.New("not found")
	// ErrBacklog is for rows that were not applied because a [Handler] is stuck. They may be given again.
	ErrBacklog = errors.New("the backlog of results is full, and a handler is not taking any (see Options.Backlog)")
	// ErrLate is for a recording in which some query missed rows that came out of time order.
	ErrLate = errors.New("late rows")
)

// A RuleError is a mistake in rules or in SQL. Several are joined as by [errors.Join], in the order of their places.
type RuleError struct {
	File         string // the file's path, "rules" for [Engine.Define], or the query's name for [Engine.Register]
	Line, Column int    // from 1, with columns in characters; 0 if unknown
	Message      string
	Hint         string // a way out, or empty

	excerpt string
	caret   int
}

// Error gives the place and the message on one line, and below it the source, a caret and the hint.
func (e *RuleError) Error() string {
	return catalog.Problem{
		File: e.File, Line: e.Line, Column: e.Column, Message: e.Message, Hint: e.Hint, Excerpt: e.excerpt, Caret: e.caret,
	}.String()
}

func ruleError(p catalog.Problem) *RuleError {
	return &RuleError{File: p.File, Line: p.Line, Column: p.Column, Message: p.Message, Hint: p.Hint, excerpt: p.Excerpt, caret: p.Caret}
}

// A RowError is a row that does not fit its stream or table, or an instance that does not fit its template.
type RowError struct {
	Source string // the stream, table or template; for text from a file, the file's name
	Row    int    // its place in the call or the batch, from 1; 0 for text
	Line   int    // its line in text, from 1; otherwise 0
	Column string // the column or parameter; empty if the fault is in no one of them
	Err    error  // the cause
}

// Error gives the place and the cause, on one line.
func (e *RowError) Error() string {
	text := e.Source
	if e.Line > 0 {
		text += ":" + strconv.Itoa(e.Line)
	}
	if e.Row > 0 {
		text += ": row " + strconv.Itoa(e.Row)
	}
	if e.Column != "" {
		text += ": column " + e.Column
	}
	return fmt.Sprintf("%s: %v", text, e.Err)
}

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

func notFound(kind, name string, known []string) error {
	return fmt.Errorf("%s %q %w%s", kind, name, ErrNotFound, suggestion(name, known))
}

func suggestion(name string, known []string) string {
	if closest := queries.Suggest(name, known); closest != "" {
		return fmt.Sprintf(" (did you mean %q?)", closest)
	}
	return ""
}
