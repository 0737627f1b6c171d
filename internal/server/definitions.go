package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
)

// plurals are the kinds of definition, as paths have them.
var plurals = map[string]string{"stream": "streams", "table": "tables", "window": "windows", "query": "queries", "view": "views"}

func (s *Server) definitionRoutes() (routes []route) {
	for _, kind := range []string{"stream", "table", "window", "query", "view"} {
		all := "/v1/" + plurals[kind]
		routes = append(routes,
			route{http.MethodGet, all, roleRead, s.listDefinitions(kind), "Lists the " + plurals[kind] + "."},
			route{http.MethodPut, all + "/{name}", roleAdmin, s.write(s.putDefinition(kind)), "Creates or replaces a " + kind + "."},
			route{http.MethodGet, all + "/{name}", roleRead, s.getDefinition(kind), "A " + kind + "'s definition and status."},
			route{http.MethodDelete, all + "/{name}", roleAdmin, s.write(s.deleteDefinition(kind)), "Deletes a " + kind + "."},
		)
	}
	return append(routes,
		route{http.MethodPost, "/v1/sql", roleRead, s.postSQL, "Statements, or one SELECT whose results follow."},
		route{http.MethodPost, "/-/reload", roleAdmin, s.write(s.postReload), "Reads the rule file and the tokens again."},
	)
}

// A summary is the answer to a change of definitions.
type summary struct {
	Created  []string   `json:"created"`
	Replaced []string   `json:"replaced"`
	Updated  []string   `json:"updated"`
	Deleted  []string   `json:"deleted"`
	Warnings []*warning `json:"warnings,omitempty"`
}

type warning struct {
	Message string `json:"warning"`
	Hint    string `json:"hint,omitempty"`
	At      string `json:"at"`
}

func writeSummary(w http.ResponseWriter, got catalog.Summary) {
	list := func(names []string) []string { return append([]string{}, names...) } // never null
	answer := summary{Created: list(got.Created), Replaced: list(got.Replaced), Updated: list(got.Updated), Deleted: list(got.Deleted)}
	for _, p := range got.Warnings {
		answer.Warnings = append(answer.Warnings, &warning{p.Message, p.Hint, p.Position().String()})
	}
	writeJSON(w, http.StatusOK, answer)
}

func (s *Server) edit(w http.ResponseWriter, r *http.Request, e catalog.Edit) error {
	got, err := s.changer.Edit(r.Context(), e)
	if e.Verb == catalog.Delete && errors.Is(err, catalog.ErrUnknown) {
		return s.unknown(e.Kind, e.Name)
	} else if err != nil {
		return s.explainChange(r, err)
	}
	if len(got.Deleted) > 0 {
		s.sweep()
	}
	if !got.IsEmpty() {
		s.options.Log.Info("Changed definitions", got.LogAttrs()...)
	}
	return s.answerChange(w, r, got)
}

// catchUp returns once some queries have worked through their history, the client has left or the server is stopping.
func (s *Server) catchUp(r *http.Request, queries ...string) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	return s.changer.CatchUp(ctx, queries...)
}

// answerChange answers once the queries that a change started have worked through their history.
func (s *Server) answerChange(w http.ResponseWriter, r *http.Request, got catalog.Summary) error {
	if err := s.catchUp(r, slices.Concat(got.Created, got.Replaced)...); err != nil {
		got.Warnings = append(got.Warnings, StillCatchingUp(err))
	}
	if len(got.Replaced) > 0 {
		s.options.Machine.Tick() // a relation that needed no history gives its difference at its first instant
	}
	writeSummary(w, got)
	return nil
}

// StillCatchingUp is the warning for a change whose wait for history ended early.
func StillCatchingUp(cause error) catalog.Problem {
	return catalog.Problem{
		File: "body", Warning: true, Message: "the change is in force, but its queries are still catching up with history",
		Hint: "they go on by themselves, after a restart too; the wait ended with: " + cause.Error(),
	}
}

// withText is [Server.withBody] for YAML or SQL, which unlike rows is never compressed.
func (s *Server) withText(r *http.Request, use func(text []byte) error) error {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return refusalf(http.StatusUnsupportedMediaType, "cannot read a definition with the Content-Encoding %q: send it as plain text", encoding)
	}
	return s.withBody(r, use)
}

func (s *Server) putDefinition(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		force, err := readForce(r)
		if err != nil {
			return err
		}
		return s.withText(r, func(text []byte) error {
			return s.edit(w, r, catalog.Edit{Verb: catalog.Put, Kind: kind, Name: r.PathValue("name"), Text: text, Force: force})
		})
	}
}

func (s *Server) deleteDefinition(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		return s.edit(w, r, catalog.Edit{Verb: catalog.Delete, Kind: kind, Name: r.PathValue("name")})
	}
}

// postSQL runs one SELECT, which only reads, or else statements, which need the role admin.
func (s *Server) postSQL(w http.ResponseWriter, r *http.Request) error {
	isSelect := false
	err := new(wanted).read(r, []string{"only"}, func(_ string, values []string) error {
		if isSelect = values[0] == "select"; !isSelect {
			return refusalf(http.StatusBadRequest, "only cannot be %q: give select, or leave it out", values[0])
		}
		return nil
	})
	if err != nil {
		return err
	}
	var sql string
	err = s.withText(r, func(text []byte) error {
		if isSelect = isSelect || catalog.IsSelect(text); isSelect {
			sql = string(text)
			return nil
		}
		return s.protect(roleAdmin, s.write(func(w http.ResponseWriter, r *http.Request) error {
			return s.edit(w, r, catalog.Edit{Verb: catalog.Script, Text: text})
		}))(w, r)
	})
	if err != nil || !isSelect {
		return err
	}
	return s.adHoc(w, r, sql) // with its place in the queue given up
}

// postReload answers a failure with 500, as Prometheus does: the fault is in the server's files, and not in the request.
func (s *Server) postReload(w http.ResponseWriter, r *http.Request) error {
	if s.options.Reload == nil {
		return refusalf(http.StatusNotImplemented, "this server has no files to reload")
	}
	got, err := s.options.Reload()
	if errors.Is(err, machine.ErrNotLogged) {
		return err
	} else if err != nil {
		answer := refusalf(http.StatusInternalServerError, "%v", err)
		if problems, ok := errors.AsType[catalog.Problems](err); ok {
			first := refuseProblems(answer.status, problems)
			answer.Line, answer.Column = first.Line, first.Column
		}
		return answer
	}
	return s.answerChange(w, r, got)
}
