package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/watch"
)

func (s *Server) eddyRoutes() []route {
	return []route{
		{http.MethodGet, "/v1/eddy", roleRead, s.getEddy, "The live picture of the eddy: its routes, their flows, and what has changed."},
		{http.MethodGet, "/v1/demo", roleRead, s.getDemo, "In the demo: the state of its market."},
		{http.MethodPost, "/v1/demo", roleWrite, s.write(s.postDemo), "In the demo: make the market drift, or switch its own drifting on or off."},
	}
}

// Watcher returns what takes the pictures of GET /v1/eddy. Somebody must run it.
func (s *Server) Watcher() *watch.Watcher { return s.watcher }

// Steer puts a market under the control of /v1/demo. It must come before the first request.
func (s *Server) Steer(market *demo.Market) { s.market = market }

func (s *Server) getEddy(w http.ResponseWriter, r *http.Request) error {
	var after uint64
	for name, values := range r.URL.Query() {
		if name != "after" {
			return refusalf(http.StatusBadRequest, "there is no parameter %q: the only one is after", name)
		}
		var err error
		if after, err = strconv.ParseUint(values[0], 10, 64); err != nil {
			return refusalf(http.StatusBadRequest, "after is %q: it must be the seq of an earlier picture", values[0])
		}
	}
	answer := struct {
		watch.Picture
		Demo *demo.State `json:"demo,omitempty"`
	}{Picture: s.watcher.Picture(after)}
	if s.market != nil {
		answer.Demo = new(s.market.State())
	}
	writeJSON(w, http.StatusOK, answer)
	return nil
}

var errNoDemo = refusalf(http.StatusNotFound, "this is not the demo, so there is no market to steer: start one with eddyq demo")

func (s *Server) getDemo(w http.ResponseWriter, _ *http.Request) error {
	if s.market == nil {
		return errNoDemo
	}
	writeJSON(w, http.StatusOK, s.market.State())
	return nil
}

func (s *Server) postDemo(w http.ResponseWriter, r *http.Request) error {
	if s.market == nil {
		return errNoDemo
	}
	return s.withBody(r, func(text []byte) error {
		order, err := readOrder(text)
		if err != nil {
			return refusalf(http.StatusBadRequest, `the body must be such as {"drift": "next"} or {"auto": false}, but %v`, err)
		}
		if err := s.market.Steer(order); err != nil {
			return refusalf(http.StatusBadRequest, "%v", err)
		}
		return s.getDemo(w, r)
	})
}

func readOrder(text []byte) (order demo.Order, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&order)
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isWrong && wrong.Field != "":
		return order, errors.New("its " + wrong.Field + " is a JSON " + wrong.Value)
	case isWrong:
		return order, errors.New("it is a JSON " + wrong.Value)
	case errors.Is(err, io.EOF), err == nil && order == demo.Order{}:
		return order, errors.New("it asks for nothing")
	case err != nil:
		return order, errors.New("it cannot be read: " + err.Error())
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return order, errors.New("more follows the object")
	}
	return order, nil
}
