package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/literal"
)

// A part is what one partition said.
type part[T any] struct {
	partition int
	said      T
}

// A listed value keeps the text that it was read from, which has more than its fields.
type listed[T any] struct {
	fields T
	text   json.RawMessage
}

func (l *listed[T]) UnmarshalJSON(text []byte) error {
	l.text = slices.Clone(text)
	return json.Unmarshal(text, &l.fields)
}

// relaying lets a handler return a partition's refusal as its error.
func relaying(all routes) routes {
	for route, handle := range all {
		all[route] = func(w http.ResponseWriter, r *http.Request) error {
			err := handle(w, r)
			if refusal, ok := errors.AsType[declined](err); ok {
				refusal.write(w)
				return nil
			}
			return err
		}
	}
	return all
}

func decodeAnswer[T any](partition int, a answer) (said T, err error) {
	if a.status != http.StatusOK {
		return said, declined{a}
	}
	if err := json.Unmarshal(a.body, &said); err != nil {
		return said, fmt.Errorf("cannot read the answer of partition %d: %w", partition, err)
	}
	return said, nil
}

// askFor returns what one partition says.
func askFor[T any](ctx context.Context, g *Gateway, partition int, r cluster.Request) (said T, err error) {
	got, err := g.ask(ctx, partition, r)
	if err != nil {
		return said, err
	}
	return decodeAnswer[T](partition, got)
}

// collect returns what the partitions say, in their order, and at least one part. A change reaches them one by one,
// so a 404 counts only if they all give it.
func collect[T any](ctx context.Context, g *Gateway, r cluster.Request) (parts []part[T], err error) {
	answers, err := g.askAll(ctx, r)
	if err != nil {
		return nil, err
	}
	for p, a := range answers {
		if a.status == http.StatusNotFound {
			continue
		}
		said, err := decodeAnswer[T](p, a)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part[T]{p, said})
	}
	if len(parts) == 0 {
		return nil, declined{answers[0]}
	}
	return parts, nil
}

// byName regroups the partitions' lists as the parts of each name, in the order of the names, ignoring case.
func byName[L, T any](lists []part[L], entries func(L) []T, name func(T) string) (groups [][]part[T]) {
	named := map[string][]part[T]{}
	for _, list := range lists {
		for _, entry := range entries(list.said) {
			key := strings.ToLower(name(entry))
			named[key] = append(named[key], part[T]{list.partition, entry})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		groups = append(groups, named[key])
	}
	return groups
}

// passedWith is [passed] with other parameters.
func passedWith(r *http.Request, parameters url.Values, body []byte) cluster.Request {
	ask := passed(r, body)
	ask.Target = r.URL.EscapedPath() + "?" + parameters.Encode()
	return ask
}

// askParent returns a request for the definition that a request is about a part of.
func askParent(r *http.Request) cluster.Request {
	path := r.URL.EscapedPath()
	return cluster.Request{Method: http.MethodGet, Target: path[:strings.LastIndexByte(path, '/')]}
}

// limitOf returns the limit of a request that a partition has accepted.
func limitOf(r *http.Request, otherwise int) int {
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	return cmp.Or(limit, otherwise)
}

// writeList answers with a list under a key, and then more members, each with a comma before it.
func writeList(w http.ResponseWriter, key string, entries []json.RawMessage, more string) {
	text := []byte(`{"` + key + `":[`)
	for i, entry := range entries {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, entry...)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(append(text, "]"+more+"}\n"...)) // it fails only if the client has left
}

// nextMember is the member of a page that tells where the next one starts, unless it is the last.
func nextMember(next string) string {
	if next == "" {
		return ""
	}
	return string(literal.AppendQuoted([]byte(`,"next":`), []byte(next)))
}

// instantOf reads a time that a partition wrote. As text they do not sort, since a fraction has no fixed length.
func instantOf(text string) int64 {
	instant, _ := literal.ParseTimestamp([]byte(text), nil)
	return instant
}

// isEarlier and isLater compare times that may be unknown. One that is known beats one that is not, in both.
func isEarlier(a, b *string) bool { return a != nil && (b == nil || instantOf(*a) < instantOf(*b)) }
func isLater(a, b *string) bool   { return a != nil && (b == nil || instantOf(*a) > instantOf(*b)) }

// onPartition says where a fault is, if there is one.
func onPartition(partition int, reason string) string {
	if reason == "" {
		return ""
	}
	return fmt.Sprintf("partition %d: %s", partition, reason)
}
