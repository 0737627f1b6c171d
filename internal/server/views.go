package server

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/views"
)

func (s *Server) viewRoutes() []route {
	return []route{
		{http.MethodPost, "/v1/views/{name}/pause", roleAdmin, s.write(s.alterView(catalog.Pause)), "Withholds a view's results."},
		{http.MethodPost, "/v1/views/{name}/resume", roleAdmin, s.write(s.alterView(catalog.Resume)), "Lets a paused view catch up."},
		{http.MethodPost, "/v1/views/{name}/rebuild", roleAdmin, s.write(s.alterView(catalog.Rebuild)), "Rewrites a view from the retained history."},
		{http.MethodGet, "/v1/views/{name}/history", roleRead, s.getViewHistory, "A view's changes of state."},
	}
}

// alterView returns the handler for an action on a view, which answers with where the view then stands.
func (s *Server) alterView(action catalog.Action) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := s.queryToRead("view", r)
		if err != nil {
			return err
		}
		e := catalog.Edit{Verb: catalog.Script, Text: catalog.AlterView(q.Name, action)}
		if action == catalog.Rebuild {
			e.Force, err = readForce(r)
		} else {
			_, err = readWanted(r)
		}
		if err != nil {
			return err
		}
		got, err := s.changer.Edit(r.Context(), e)
		if err != nil {
			if refusal, ok := errors.AsType[*catalog.Refusal](err); ok {
				refusal.At = catalog.Position{} // the client wrote no statement
			}
			return s.explainChange(r, err)
		}
		_ = s.catchUp(r, got.Replaced...) // if the wait is cut short, the answer says that it is PROCESSING
		return s.getDefinition("view")(w, r)
	}
}

func readForce(r *http.Request) (force bool, err error) {
	err = new(wanted).read(r, []string{"force"}, func(_ string, values []string) (err error) {
		if force, err = strconv.ParseBool(values[0]); err != nil {
			return refusalf(http.StatusBadRequest, "force cannot be %q: give true or false", values[0])
		}
		return nil
	})
	return force, err
}

// readTimed is [readWanted] for a route that takes from and to as well.
func readTimed(r *http.Request, takes ...string) (want wanted, from, to *int64, err error) {
	want.Follow, want.Events = !r.URL.Query().Has("to"), wantsEvents(r)
	err = want.read(r, append(takes, "from", "to"), func(key string, values []string) (err error) {
		switch key {
		case "from":
			from, err = readTime(key, values[0])
		case "to":
			to, err = readTime(key, values[0])
		default:
			err = want.set(key, values)
		}
		return err
	})
	if err == nil && from != nil && to != nil && *from > *to {
		err = refusalf(http.StatusBadRequest, "from is later than to")
	}
	return want, from, to, err
}

func readTime(key, value string) (*int64, error) {
	instant, err := literal.ParseTimestamp([]byte(value), nil)
	if err != nil {
		return nil, refusalf(http.StatusBadRequest, "%s cannot be %q: give a timestamp such as 2026-03-04T05:06:07Z, with %%2B for a +", key, value)
	}
	return &instant, nil
}

// sendStored answers with the stored results of a view.
func (s *Server) sendStored(w http.ResponseWriter, r *http.Request, q *machine.Query) error {
	want, from, to, err := readTimed(r, "after", "back", "follow", "id", anyTag)
	if err := cmp.Or(err, want.fits(q)); err != nil {
		return err
	}
	want.After = s.startOf(want, q)
	reader, err := s.options.Machine.Archive().Open(q.Name, views.Selection{
		After: want.After, From: from, To: to, Follow: want.Follow, Events: want.Events,
		Now: func() int64 { return s.options.Now().UnixNano() },
	})
	switch {
	case errors.Is(err, views.ErrNoView):
		return s.unknown("view", q.Name)
	case err != nil:
		return refusalf(http.StatusBadRequest, "%v: after a view is dropped its results are numbered from 1 again, and after=0 reads them from the start", err)
	}
	defer reader.Close()
	s.send(r.Context(), w, r, reader, want.Selection)
	return nil
}

// A ViewChange is an entry of a view's history.
type ViewChange struct {
	At     string `json:"ts"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// getViewHistory answers for a view that has been dropped too, for as long as its history is kept.
func (s *Server) getViewHistory(w http.ResponseWriter, r *http.Request) error {
	_, from, to, err := readTimed(r)
	if err != nil {
		return err
	}
	name := r.PathValue("name")
	changes, err := s.options.Machine.ViewHistory(name)
	if err != nil {
		return err
	}
	if _, err := s.queryToRead("view", r); err != nil && len(changes) == 0 {
		return err
	}
	history := []ViewChange{}
	for _, ch := range changes {
		if (from == nil || ch.At >= *from) && (to == nil || ch.At < *to) {
			history = append(history, ViewChange{*timeIf(true, ch.At), ch.State.String(), ch.Reason})
		}
	}
	writeJSON(w, http.StatusOK, map[string][]ViewChange{"history": history})
	return nil
}

// A ViewStatus is the part of a [Status] that only a view has.
type ViewStatus struct {
	Since         string  `json:"since"`
	LastTimestamp *string `json:"last_timestamp"`
	Withheld      uint64  `json:"withheld"`
	RestartAt     *string `json:"restart_at,omitempty"`
}

func newViewStatus(v *machine.ViewStatus) *ViewStatus {
	return &ViewStatus{*timeIf(true, v.At), timeIf(v.HasResults, v.LastTimestamp), v.Withheld, timeIf(v.RestartAt != 0, v.RestartAt)}
}
