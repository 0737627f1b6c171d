package server

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/munnerz/goautoneg"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/results"
)

// wanted is what a request that reads asks for.
type wanted struct {
	results.Selection
	back   *uint64 // how many results before its place a reader starts
	state  string  // of alerts; empty for all
	limit  int     // of rows or alerts; 0 for all
	cause  *engine.Cause
	params map[string][]string
	search string
}

const (
	anyTag   = "tag.NAME"
	anyParam = "param.NAME"
)

// readWanted reads a request's parameters, of which the route takes those named.
func readWanted(r *http.Request, takes ...string) (wanted, error) {
	want := wanted{Selection: results.Selection{Follow: true, Events: wantsEvents(r)}}
	err := want.read(r, takes, want.set)
	return want, err
}

// read takes in the tags and parameters of instances, and gives set the other parameters that the route takes.
// It refuses the rest, as a misspelled one would silently give the wrong results.
func (want *wanted) read(r *http.Request, takes []string, set func(key string, values []string) error) error {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refusalf(http.StatusBadRequest, "cannot read the parameters: %v", err)
	}
	// A browser reconnects to the same address, so the header is newer than any after that is in it.
	if last := r.Header.Get("Last-Event-ID"); last != "" && slices.Contains(takes, "after") {
		values.Set("after", last)
		values.Del("back")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if tag, isTag := strings.CutPrefix(key, "tag."); isTag && tag != "" && slices.Contains(takes, anyTag) {
			if want.Tags == nil {
				want.Tags = map[string][]string{}
			}
			want.Tags[tag] = values[key]
		} else if param, isParam := strings.CutPrefix(key, "param."); isParam && param != "" && slices.Contains(takes, anyParam) {
			if want.params == nil {
				want.params = map[string][]string{}
			}
			want.params[param] = values[key]
		} else if !slices.Contains(takes, key) {
			return refusalf(http.StatusBadRequest, "unknown parameter %q: %s", key, suggest(key, takes, "this route takes "+some(takes)))
		} else if err := set(key, values[key]); err != nil {
			return err
		}
	}
	return nil
}

func (want *wanted) set(key string, values []string) (err error) {
	switch value := values[0]; key {
	case "after":
		want.After = new(uint64)
		if *want.After, err = strconv.ParseUint(value, 10, 64); err != nil {
			return refusalf(http.StatusBadRequest,
				"after cannot be %q: give the seq of the last result read (for many queries, its cursor), or 0 for the start", value)
		}
	case "back":
		want.back = new(uint64)
		if *want.back, err = strconv.ParseUint(value, 10, 64); err != nil {
			return refusalf(http.StatusBadRequest, "back cannot be %q: give a number of results", value)
		}
	case "follow":
		if want.Follow, err = strconv.ParseBool(value); err != nil {
			return refusalf(http.StatusBadRequest, "follow cannot be %q: give true or false", value)
		}
	case "state":
		if want.state = value; value != "pending" && value != "firing" {
			return refusalf(http.StatusBadRequest, "state cannot be %q: give pending or firing", value)
		}
	case "limit":
		want.limit, err = readLimit(value)
	case "search":
		want.search = value
	case "id":
		want.IDs = values
	case "query":
		want.Match, err = anyGlob(key, values)
	}
	return err
}

// anyGlob returns a test for the names that match one of the globs, or are one, ignoring case.
func anyGlob(key string, globs []string) (func(name string) bool, error) {
	// To path.Match a slash ends a star, and here it is a character like any other.
	fold := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
	var patterns []string
	for _, glob := range globs {
		if _, err := path.Match(fold(glob), ""); err != nil || glob == "" {
			return nil, refusalf(http.StatusBadRequest, "%s cannot be %q: give a name, or a glob with *, ? and [a-z]", key, glob)
		}
		patterns = append(patterns, fold(glob))
	}
	return func(name string) bool {
		name = fold(name)
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches || name == pattern
		})
	}, nil
}

func everyQuery(string) bool { return true }

// fits refuses to pick instances of a query that has none.
func (want *wanted) fits(q *machine.Query) error {
	if !want.All() && !q.IsTemplate() {
		return refusalf(http.StatusBadRequest, "id and tag.NAME pick instances of a template, but the %s %q has no :parameters", q.Kind(), q.Name)
	}
	return nil
}

func (want *wanted) pick() machine.Pick {
	return machine.Pick{IDs: want.IDs, Tags: want.Tags, Params: want.params, Search: want.search, State: want.cause}
}

func (want *wanted) most() int { return cmp.Or(want.limit, math.MaxInt) }

const (
	linesType  = "application/x-ndjson"
	eventsType = "text/event-stream"
)

func wantsEvents(r *http.Request) bool {
	return goautoneg.Negotiate(strings.Join(r.Header.Values("Accept"), ","), []string{linesType, eventsType}) == eventsType
}
