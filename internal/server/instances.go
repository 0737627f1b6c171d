package server

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/machine"
)

var instanceFilters = []string{"state", "id", "search", anyTag, anyParam}

// readPlace reads the place among a template's instances that a page starts from.
func readPlace(place string, p page) (int, error) {
	from, err := strconv.ParseUint(place, 10, 31)
	if err != nil && p.after != "" {
		return 0, refusalf(http.StatusBadRequest, "after cannot be %q: give the next of the page before", p.after)
	}
	return int(from), nil
}

func (s *Server) listParams(w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r, instanceFilters...)
	if err != nil {
		return err
	}
	from, err := readPlace(page.after, page)
	if err != nil {
		return err
	}
	list, next, err := s.options.Machine.Instances(r.Context(), r.PathValue("name"), from, page.size, page.pick())
	if err != nil {
		return s.explainChange(r, err)
	}
	more := ""
	if next > 0 {
		more = `,"next":"` + strconv.Itoa(next) + `"`
	}
	s.writeLongList(w, r, "params", len(list), more, func(text []byte, i int) []byte { return appendInstanceState(append(text, '{'), &list[i]) })
	return nil
}

// listInstances goes through the templates in the order of their names. Its next is PLACE:TEMPLATE.
func (s *Server) listInstances(w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r, instanceFilters...)
	if err != nil {
		return err
	}
	place, first, _ := strings.Cut(page.after, ":")
	from, err := readPlace(place, page)
	if err != nil {
		return err
	}
	var list []machine.InstanceState
	var owners []string
	more := ""
	for _, template := range s.options.Machine.Templates() {
		if template < first {
			continue
		} else if template > first {
			from = 0
		}
		found, next, err := s.options.Machine.Instances(r.Context(), template, from, page.size-len(list), page.pick())
		if errors.Is(err, machine.ErrNoQuery) || errors.Is(err, machine.ErrNoTemplate) {
			continue // it was deleted or replaced meanwhile
		} else if err != nil {
			return err
		}
		isFull := len(list) == page.size
		for _, instance := range found {
			list, owners = append(list, instance), append(owners, template)
		}
		if next > 0 || isFull {
			more = string(appendJSONString([]byte(`,"next":`), strconv.Itoa(next)+":"+template))
			break
		}
	}
	s.writeLongList(w, r, "instances", len(list), more, func(text []byte, i int) []byte {
		return appendInstanceState(append(appendJSONString(append(text, `{"query":`...), owners[i]), ','), &list[i])
	})
	return nil
}
