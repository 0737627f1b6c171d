package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/machine"
)

// withBody reads all of a request's body, which holds a place in the queue until use returns.
func (s *Server) withBody(r *http.Request, use func(text []byte) error) error {
	held, err := s.queue.enter()
	if err != nil {
		return err
	}
	defer held.leave()
	limit := s.options.Machine.Limits().RequestSize
	if err := checkBody(r, int64(limit)); err != nil {
		return err
	}
	const step = 1 << 20
	var text bytes.Buffer
	text.Grow(int(min(max(r.ContentLength, 0), step)) + bytes.MinRead)
	for ended := false; !ended; {
		n, err := text.ReadFrom(io.LimitReader(r.Body, step))
		if ended = n < step; err != nil {
			return refusalf(http.StatusBadRequest, "cannot read the body: %v", err)
		}
		if text.Len() > limit {
			return explainFault(fmt.Errorf("%w of %d bytes", codec.ErrInputSize, limit))
		}
		if err := held.grow(text.Len()); err != nil {
			return err
		}
	}
	return use(text.Bytes())
}

// explainChange turns the machine's reason for not changing a definition or its instances into a refusal.
func (s *Server) explainChange(r *http.Request, err error) error {
	if problems, ok := errors.AsType[catalog.Problems](err); ok {
		return refuseProblems(http.StatusBadRequest, problems)
	}
	if conflict, ok := errors.AsType[*catalog.Refusal](err); ok {
		answer := refusalf(http.StatusConflict, "%v", err)
		if answer.Line, answer.Column = conflict.At.Line, conflict.At.Column; errors.Is(err, catalog.ErrUnknown) {
			answer.status = http.StatusNotFound
		}
		return answer
	}
	if _, ok := errors.AsType[*codec.Error](err); ok {
		return explainFault(err)
	}
	switch {
	case errors.Is(err, machine.ErrNoQuery):
		return s.unknown("query", r.PathValue("name"))
	case errors.Is(err, machine.ErrNoTemplate):
		return refusalf(http.StatusBadRequest, "%v", err)
	}
	return err
}

// refuseProblems tells every error in a text, and the place of the first.
func refuseProblems(status int, problems catalog.Problems) *refusal {
	problems = slices.DeleteFunc(slices.Clone(problems), func(p catalog.Problem) bool { return p.Warning })
	answer := refusalf(status, "%v", problems)
	answer.Line, answer.Column = problems[0].Line, problems[0].Column
	return answer
}
