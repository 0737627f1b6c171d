package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"regexp"

	"github.com/prometheus/exporter-toolkit/web"
	"go.yaml.in/yaml/v2"
	"golang.org/x/crypto/bcrypt"
)

// A webConfig is what the service must know of the exporter toolkit's file, as it stood at the start.
// The toolkit itself reads the file again for each request and each handshake.
type webConfig struct {
	path       string
	tls, users bool
}

func loadWebConfig(path string) (webConfig, error) {
	c, err := readWebConfig(path)
	if err != nil {
		return webConfig{}, errors.New(redact(err.Error()))
	}
	for user, hash := range c.Users {
		if _, err := bcrypt.Cost([]byte(hash)); err != nil { // its error would quote a part of a password
			return webConfig{}, fmt.Errorf("the password of %q is not a bcrypt hash: make one with htpasswd -nBC 10 ''", user)
		}
	}
	if err := web.Validate(path); err != nil {
		return webConfig{}, errors.New(redact(err.Error()))
	}
	return webConfig{path: path, tls: c.TLSConfig.IsEnabled(), users: len(c.Users) > 0}, nil
}

func readWebConfig(path string) (c web.Config, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &c)
	}
	return c, err
}

// serve answers requests until the server is shut down.
func (d *door) serve(server *http.Server) error {
	log := slog.New(toolkitLog{d.log.Handler()})
	server.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	if d.access.web.users {
		server.Handler = d.requireUsers(server.Handler)
	}
	defer d.listener.Close() // the toolkit leaves it open if the file has gone bad
	if err := web.Serve(d.listener, server, &web.FlagConfig{WebConfigFile: &d.access.web.path}, log); !errors.Is(err, http.ErrServerClosed) {
		return errors.New(redact(err.Error()))
	}
	return http.ErrServerClosed
}

// requireUsers keeps a service shut if its file loses its users, when the toolkit would let everyone in.
func (d *door) requireUsers(next http.Handler) http.Handler {
	const refusal = "the web configuration has lost its basic_auth_users: restore them, or restart eddyq without them"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _, named := r.BasicAuth()
		if c, err := readWebConfig(d.access.web.path); named && err == nil && len(c.Users) > 0 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"error":"`+refusal+`"}`+"\n") // it fails only if the client has left
	})
}

// quoted matches a value as the YAML parser quotes it, and a private key written where its path belongs.
var quoted = regexp.MustCompile("(?s)`.*`|-----BEGIN.*-----")

// redact drops the values from a message about the web configuration, as they may be passwords or keys.
func redact(message string) string { return quoted.ReplaceAllString(message, "(not shown)") }

// A toolkitLog passes on the toolkit's warnings and errors, redacted. The service says the rest in its own words.
type toolkitLog struct{ slog.Handler }

func (l toolkitLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && l.Handler.Enabled(ctx, level)
}

func (l toolkitLog) Handle(ctx context.Context, r slog.Record) error {
	clean := slog.NewRecord(r.Time, r.Level, redact(r.Message), r.PC)
	for a := range r.Attrs {
		clean.AddAttrs(slog.String(a.Key, redact(a.Value.String())))
	}
	return l.Handler.Handle(ctx, clean)
}
