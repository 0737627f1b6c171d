// Package poster posts to web servers for the sinks that speak HTTP, and says what each answer means for delivery.
//
// A URL's path or query is often a secret, and both Go's errors and servers' answers quote it. So no error here
// passes on the text of either.
package poster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	defaultTimeout = 10 * time.Second
	mostRead       = 64 << 10 // of an answer, so that its connection can be used again
)

// A Target is a URL, and what errors call it.
type Target struct {
	URL  *url.URL
	Name string
}

// ParseTarget returns the target for a URL, named by its scheme and host.
func ParseTarget(text string) (Target, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Target{}, errors.New("it is not a URL such as https://example.com/path")
	}
	return Target{u, u.Scheme + "://" + u.Host}, nil
}

// A Poster calls one server. It is for one goroutine.
type Poster struct {
	settings  connectors.HTTP
	seat      connect.Seat
	transport *http.Transport // nil until it is needed, and after a failure, so that certificates are read afresh
}

// New returns a poster that has not connected.
func New(settings connectors.HTTP, seat connect.Seat) *Poster {
	return &Poster{settings: settings, seat: seat}
}

// Close lets go of the connections. The poster may be used again.
func (p *Poster) Close() {
	if p.transport != nil {
		p.transport.CloseIdleConnections()
		p.transport = nil
	}
}

// Post sends a body, and adds to the header. The error may be a vague [*connect.Refusal] or a [*connect.Delay].
func (p *Poster) Post(ctx context.Context, to Target, header http.Header, body []byte) error {
	timeout := cmp.Or(p.settings.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL.String(), bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("%s is not a valid URL", to.Name)
	}
	if request.Header = header; header.Get("User-Agent") == "" {
		header.Set("User-Agent", "eddyq")
	}
	if err := cmp.Or(p.authorize(request), p.prepare(), p.seat.Check()); err != nil {
		return err
	}
	client := http.Client{Transport: p.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.Do(request)
	if err != nil {
		p.Close()
		return fmt.Errorf("cannot post to %s: %s", to.Name, cause(err, timeout))
	}
	text, _ := io.ReadAll(io.LimitReader(answer.Body, mostRead)) // the status has said all that matters
	answer.Body.Close()
	err = judge(to, answer, text)
	if _, refused := errors.AsType[*connect.Refusal](err); err != nil && !refused {
		p.Close()
	}
	return err
}

func (p *Poster) authorize(r *http.Request) error {
	token, err := connect.ReadSecret("token_file", p.settings.TokenFile)
	if err != nil {
		return err
	}
	password, err := connect.ReadSecret("password_file", p.settings.PasswordFile)
	switch {
	case bytes.ContainsAny([]byte(token), "\r\n"):
		return fmt.Errorf("the token_file %s has more than one line", p.settings.TokenFile)
	case token != "":
		r.Header.Set("Authorization", "Bearer "+token)
	case p.settings.Username != "":
		r.SetBasicAuth(p.settings.Username, password)
	}
	return err
}

func (p *Poster) prepare() error {
	if p.transport != nil {
		return nil
	}
	config, err := connect.TLSConfig(p.settings.TLS)
	if err == nil {
		p.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
	}
	return err
}
