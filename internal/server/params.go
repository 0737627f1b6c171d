package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

func (s *Server) paramRoutes() []route {
	return []route{
		{http.MethodPost, "/v1/queries/{name}/params", roleParams, s.write(s.postParams), "Adds, replaces or removes a template's instances."},
		{http.MethodGet, "/v1/queries/{name}/params", roleRead, s.listParams, "Lists a template's instances."},
		{http.MethodGet, "/v1/instances", roleRead, s.listInstances, "Lists or searches the instances of all templates."},
		{http.MethodGet, "/v1/queries/{name}/params/{id...}", roleRead, s.getParam, "One instance, and why it retired."},
		{http.MethodDelete, "/v1/queries/{name}/params/{id...}", roleParams, s.write(s.deleteParam), "Removes one instance."},
	}
}

// A tally is the answer to a change of instances.
type tally struct {
	Accepted  int `json:"accepted"`
	Removed   int `json:"removed"`
	Instances int `json:"instances"`
}

// awaitTemplate waits for a template that is catching up. A change of its instances would stop all else until it had.
func (s *Server) awaitTemplate(r *http.Request) error {
	err := s.catchUp(r, r.PathValue("name"))
	if errors.Is(err, context.Canceled) {
		return errStopping // or the client has left
	}
	return err
}

func (s *Server) postParams(w http.ResponseWriter, r *http.Request) error {
	return s.withBody(r, func(text []byte) error {
		if err := s.awaitTemplate(r); err != nil {
			return err
		}
		got, err := s.changer.PostInstances(r.Context(), r.PathValue("name"), text)
		if err != nil {
			return s.explainChange(r, err)
		}
		writeJSON(w, http.StatusOK, tally(got))
		return nil
	})
}

func (s *Server) deleteParam(w http.ResponseWriter, r *http.Request) error {
	if err := s.awaitTemplate(r); err != nil {
		return err
	}
	got, err := s.changer.DeleteInstance(r.Context(), r.PathValue("name"), r.PathValue("id"))
	if err != nil {
		return s.explainChange(r, err)
	} else if got.Removed == 0 {
		return noInstance(r)
	}
	writeJSON(w, http.StatusOK, tally(got))
	return nil
}

func noInstance(r *http.Request) error {
	return refusalf(http.StatusNotFound, "the template %q has no instance with the id %q", r.PathValue("name"), r.PathValue("id"))
}

func (s *Server) getParam(w http.ResponseWriter, r *http.Request) error {
	instance, found, err := s.options.Machine.Instance(r.PathValue("name"), r.PathValue("id"))
	if err != nil {
		return s.explainChange(r, err)
	} else if !found {
		return noInstance(r)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(appendInstanceState([]byte("{"), &instance), '\n')) // it fails only if the client has left
	return nil
}

// instanceStates names where an instance stands, by the cause of its retirement.
var instanceStates = [...]string{0: "running", engine.Fired: "fired", engine.Expired: "expired", engine.Failed: "failed"}

// appendInstanceState appends the members of an instance to an open object, and closes it.
func appendInstanceState(text []byte, i *machine.InstanceState) []byte {
	text = append(appendInstance(text, "", &i.Instance), `"state":"`+instanceStates[i.Retired]+`"`...)
	if i.Reason != "" {
		text = appendJSONString(append(text, `,"reason":`...), i.Reason)
	}
	before := `,"params":{`
	for _, p := range i.Params {
		value := column.Vector{Type: p.Value.Type}
		value.AppendValue(p.Value)
		text, before = literal.AppendJSON(append(appendJSONString(append(text, before...), p.Name), ':'), &value, 0), ","
	}
	if len(i.Params) > 0 {
		text = append(text, '}')
	}
	return append(text, '}')
}
