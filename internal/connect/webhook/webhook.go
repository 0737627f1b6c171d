// Package webhook posts results to a URL, as signed batches of NDJSON.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/poster"
	"github.com/eddyq/eddyq/queries/connectors"
)

// settleAfter is how long Send goes on making requests. What it has sent is sent again after a crash, until it returns.
const settleAfter = time.Second

// A Sink is a [connect.Sink] for a webhook.
type Sink struct {
	settings *connectors.WebhookSink
	poster   *poster.Poster
	names    []string // of the headers
	values   []connect.Template
	varies   bool // whether any of those depends on the result
}

// New returns a sink that has not connected.
func New(settings *connectors.WebhookSink, seat connect.Seat) *Sink {
	s := &Sink{settings: settings, poster: poster.New(settings.HTTP, seat), names: slices.Sorted(maps.Keys(settings.Headers))}
	escape := connect.Percent(func(c byte) bool { return ' ' < c && c <= '~' }) // a space at either end would be trimmed
	for _, name := range s.names {
		value := connect.NewTemplate(settings.Headers[name], escape)
		s.values, s.varies = append(s.values, value), s.varies || !value.IsFixed()
	}
	return s
}

// Close implements [connect.Sink].
func (s *Sink) Close() { s.poster.Close() }

// Send implements [connect.Sink]. It makes a request for each run of results whose headers are the same.
func (s *Sink) Send(ctx context.Context, results []connect.Result) (taken int, err error) {
	to, err := s.target()
	if err != nil {
		return 0, err
	}
	secret, err := connect.ReadSecret("secret_file", s.settings.SecretFile)
	if err != nil {
		return 0, err
	}
	for began := time.Now(); taken < len(results) && time.Since(began) < settleAfter; {
		run, values, err := s.firstRun(results[taken:])
		if err == nil {
			err = s.post(ctx, to, secret, run, values)
		}
		if refusal, ok := errors.AsType[*connect.Refusal](err); ok {
			refusal.Vague = len(run) > 1
		}
		if err != nil {
			return taken, err
		}
		taken += len(run)
	}
	return taken, nil
}

func (s *Sink) target() (poster.Target, error) {
	text, name := s.settings.URL, "the url"
	if path := s.settings.URLFile; path != "" {
		var err error
		if text, err = connect.ReadSecret("url_file", path); err != nil {
			return poster.Target{}, err
		}
		name = "the URL in " + path
	}
	to, err := poster.ParseTarget(text)
	if err != nil {
		return to, fmt.Errorf("cannot use %s: %w", name, err)
	}
	if s.settings.URLFile != "" {
		to.Name = name // even its host may be the secret
	}
	return to, nil
}

// firstRun returns the results that have the headers of the first, and the values of those.
func (s *Sink) firstRun(results []connect.Result) (run []connect.Result, values []string, err error) {
	if !s.varies {
		return results, s.fill(nil), nil
	}
	for i := range results {
		fields, err := results[i].Fields()
		switch {
		case i == 0 && err != nil:
			return nil, nil, err
		case i == 0:
			values = s.fill(fields)
		case err != nil || !slices.Equal(values, s.fill(fields)):
			return results[:i], values, nil
		}
	}
	return results, values, nil
}

func (s *Sink) fill(f *connect.Fields) []string {
	values := make([]string, len(s.values))
	for i, value := range s.values {
		values[i] = value.Fill(f)
	}
	return values
}

// longestHeader is about what servers take. Over HTTP/2 one that is too long fails with no status, and would be retried for ever.
const longestHeader = 8 << 10

func (s *Sink) post(ctx context.Context, to poster.Target, secret string, run []connect.Result, values []string) error {
	header := http.Header{"Content-Type": {"application/x-ndjson"}}
	for i, name := range s.names {
		if header.Set(name, values[i]); len(values[i]) > longestHeader && !s.values[i].IsFixed() {
			return &connect.Refusal{Err: fmt.Errorf("the header %s would have %d bytes, and the most is %d", name, len(values[i]), longestHeader)}
		}
	}
	var body []byte // not reused, as the transport may still be reading it after an early answer
	for _, r := range run {
		body = append(body, r.Line...)
	}
	if secret != "" {
		stamp, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(stamp + "."))
		mac.Write(body)
		header.Set("Eddyq-Timestamp", stamp)
		header.Set("Eddyq-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return s.poster.Post(ctx, to, header, body)
}
