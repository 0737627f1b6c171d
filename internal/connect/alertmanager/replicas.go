package alertmanager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/poster"
	"github.com/eddyq/eddyq/queries/connectors"
)

const apiPath = "/api/v2/alerts"

// A replica is one Alertmanager. Replicas share silences and notifications, but not alerts, so each is sent them all.
type replica struct {
	url     string
	poster  *poster.Poster
	err     error // of its latest request
	resting bool  // it has failed since the last resend began, and is passed over so that it delays no other
}

type replicas struct {
	all []*replica
	log *slog.Logger
}

func newReplicas(settings *connectors.AlertmanagerSink, seat connect.Seat, log *slog.Logger) replicas {
	rs := replicas{log: log}
	for _, url := range settings.URLs {
		rs.all = append(rs.all, &replica{url: url, poster: poster.New(settings.HTTP, seat)})
	}
	return rs
}

func (rs replicas) wake() {
	for _, r := range rs.all {
		r.resting = false
	}
}

func (rs replicas) anyRests() bool {
	return slices.ContainsFunc(rs.all, func(r *replica) bool { return r.resting })
}

// post succeeds if any replica takes the alerts. It is a refusal only if all of them refuse.
func (rs replicas) post(ctx context.Context, alerts []alert) error {
	body, err := json.Marshal(alerts)
	if err != nil {
		return &connect.Refusal{Err: err, Vague: true}
	}
	if !slices.ContainsFunc(rs.all, func(r *replica) bool { return !r.resting }) {
		rs.wake()
	}
	var requests sync.WaitGroup
	var called []*replica
	for _, r := range rs.all {
		if !r.resting {
			called = append(called, r)
			requests.Go(func() { r.err = r.post(ctx, body) })
		}
	}
	requests.Wait()
	taken := slices.ContainsFunc(called, func(r *replica) bool { return r.err == nil })
	var failures []error
	for _, r := range called {
		if r.resting = r.err != nil && !isRefusal(r.err); r.resting {
			failures = append(failures, r.err)
		}
		if taken && r.err != nil {
			rs.log.Warn("A replica of Alertmanager failed, and is tried again at the next resend", "err", r.err.Error())
		}
	}
	switch {
	case taken:
		return nil
	case len(failures) > 0:
		return errors.Join(failures...)
	}
	return called[0].err
}

func (r *replica) post(ctx context.Context, body []byte) error {
	to, err := poster.ParseTarget(r.url)
	if err != nil {
		return fmt.Errorf("cannot use the url: %w", err)
	}
	if !strings.HasSuffix(to.URL.Path, apiPath) {
		to.URL = to.URL.JoinPath(apiPath)
	}
	return r.poster.Post(ctx, to, http.Header{"Content-Type": {"application/json"}}, body)
}

func isRefusal(err error) bool { return errors.As(err, new(*connect.Refusal)) }
