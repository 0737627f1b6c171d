package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

// A strand fetches one partition's share of an answer, from whichever node has that partition.
//
// It passes on only whole events, and notes the place of the last. Results follow from the partition's log, so a new
// owner that is asked for those after that place gives exactly the rest.
type strand struct {
	peers     cluster.Peers
	partition int
	request   cluster.Request // less the parameters
	params    url.Values
	scope     scope
	follow    bool
	place     uint64
	body      io.ReadCloser

	texts chan []byte // of whole events
	wake  func()
}

// A declined is a partition's refusal, as an error.
type declined struct{ answer }

func (r declined) Error() string { return cmp.Or(errorIn(r.body), http.StatusText(r.status)) }

func errorIn(text []byte) string {
	var said struct{ Error string }
	_ = json.Unmarshal(text, &said) // any other text tells of no error
	return said.Error
}

// open asks the partition, and learns where its answer begins.
func (s *strand) open(ctx context.Context) error {
	request := s.request
	if len(s.params) > 0 {
		request.Target += "?" + s.params.Encode()
	}
	got, err := s.peers.Do(ctx, s.partition, request)
	if err != nil {
		return err
	}
	if got.StatusCode == http.StatusOK {
		s.body = got.Body
		if s.place, err = strconv.ParseUint(got.Header.Get(server.PlaceHeader), 10, 64); err != nil {
			return fmt.Errorf("partition %d did not say where its results begin", s.partition)
		}
		return nil
	}
	text, err := io.ReadAll(got.Body)
	if _ = got.Body.Close(); err != nil {
		return fmt.Errorf("partition %d: %w", s.partition, cluster.ErrCut)
	}
	return declined{answer{got.StatusCode, got.Header, text}}
}

func (s *strand) close() {
	if s.body != nil {
		_ = s.body.Close() // nothing was written to it
		s.body = nil
	}
}

// The pauses between tries that bring nothing. A try that lasts as long as calm was a good one, though it was idle.
const (
	firstPause, longestPause = time.Millisecond, 250 * time.Millisecond
	calm                     = time.Second
)

// run passes on all that the partition has to give, and returns nil if that was all that there will be.
// Requests end with asking, while what they have brought is passed on until ctx ends.
func (s *strand) run(ctx, asking context.Context) error {
	for since, pause := time.Now(), time.Duration(0); ; pause = min(max(2*pause, firstPause), longestPause) {
		if s.body != nil {
			began, from := time.Now(), s.place
			if ended, err := s.pass(ctx); ended {
				return err
			} else if s.scope == oneSelect {
				return fmt.Errorf("partition %d moved or lost its node, and a SELECT with no name cannot resume: send it again", s.partition)
			}
			if s.place != from || time.Since(began) > calm {
				since, pause = time.Now(), 0
			} else if time.Since(since) > cluster.Patience {
				return s.outOfReach(cluster.ErrCut)
			}
		}
		select {
		case <-time.After(pause):
		case <-asking.Done():
		}
		if asking.Err() != nil {
			return asking.Err()
		}
		err := s.reopen(asking)
		no, isRefusal := errors.AsType[declined](err)
		switch passes := errors.Is(err, cluster.ErrCut) || no.status >= http.StatusInternalServerError; {
		case err == nil:
		case no.status == http.StatusNotFound && s.follow:
			return nil // its query was deleted meanwhile
		case isRefusal && !passes:
			return fmt.Errorf("partition %d moved, and then refused to go on: %w", s.partition, err)
		case !passes || time.Since(since) > cluster.Patience:
			return s.outOfReach(err)
		}
	}
}

func (s *strand) outOfReach(why error) error {
	return fmt.Errorf("the answer is incomplete, as partition %d cannot be read (%w): ask again with the last cursor as after", s.partition, why)
}

func (s *strand) reopen(ctx context.Context) error {
	s.params.Set("after", strconv.FormatUint(s.place, 10))
	s.params.Set("follow", strconv.FormatBool(s.follow))
	s.params.Del("back")
	err := s.open(ctx)
	if err != nil {
		s.close()
	}
	return err
}

// How much is read at once. Followers may be very many, and mostly wait.
const followerBuffer, readerBuffer = 4 << 10, 32 << 10

// pass passes on the events of the open answer, and closes it. Only the partition's own word counts as an end: an
// answer that fails, or just stops as it does when its server does, was cut.
func (s *strand) pass(ctx context.Context) (ended bool, failure error) {
	defer s.close()
	size := readerBuffer
	if s.follow {
		size = followerBuffer
	}
	events := bufio.NewScanner(s.body)
	events.Buffer(make([]byte, size), math.MaxInt)
	events.Split(wholeEvents)
	for !ended && events.Scan() {
		text := events.Bytes()
		before, last := cutLastEvent(text)
		if ended = last.isEnd; ended {
			if message := errorIn(last.line); message != "" {
				failure = errors.New(message)
			}
			if text = before; len(text) == 0 {
				break
			}
			_, last = cutLastEvent(text)
		}
		select {
		case s.texts <- bytes.Clone(text):
			s.place = last.place
			s.wake()
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
	return ended, failure
}
