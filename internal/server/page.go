package server

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/engine"
)

// The sizes of a page.
const (
	DefaultPage = 1000
	largestPage = 10_000
)

// A page is the part of a list that a request asks for.
type page struct {
	wanted
	after string
	size  int
}

// readPage reads the parameters of a list: after, limit and the filters that the route takes.
func readPage(r *http.Request, filters ...string) (page, error) {
	p := page{size: DefaultPage}
	err := p.read(r, append(filters, "after", "limit"), func(key string, values []string) (err error) {
		switch value := values[0]; key {
		case "after":
			p.after = value
		case "limit":
			p.size, err = readLimit(value)
		case "state":
			cause := slices.Index(instanceStates[:], value)
			if cause < 0 {
				return refusalf(http.StatusBadRequest, "state cannot be %q: give one of %s", value, some(instanceStates[:]))
			}
			p.cause = new(engine.Cause(cause))
		case "name":
			p.Match, err = anyGlob(key, values)
		default:
			err = p.set(key, values)
		}
		return err
	})
	return p, err
}

func readLimit(value string) (int, error) {
	limit, err := strconv.Atoi(value)
	if err != nil || limit < 1 || limit > largestPage {
		return 0, refusalf(http.StatusBadRequest, "limit cannot be %q: give a number from 1 to %d", value, largestPage)
	}
	return limit, nil
}
