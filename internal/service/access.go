package service

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/eddyq/eddyq/internal/server/access"
)

// Access says who may call a service, and whether over TLS. The zero Access lets anyone, in the clear.
type Access struct {
	web    webConfig
	tokens *access.Tokens
}

// LoadAccess reads a web configuration file and a tokens file. Either path may be empty.
func LoadAccess(webConfigFile, tokensFile string) (a Access, err error) {
	if webConfigFile != "" {
		if a.web, err = loadWebConfig(webConfigFile); err != nil {
			return Access{}, fmt.Errorf("--web.config.file: %s: %w", webConfigFile, err)
		}
	}
	if tokensFile == "" {
		return a, nil
	}
	if a.web.users {
		return Access{}, errors.New("basic_auth_users in --web.config.file cannot be used with --auth.tokens-file, as a request has only " +
			"one Authorization header: remove the users, and keep the file for TLS, or leave out the tokens")
	}
	if a.tokens, err = access.Load(tokensFile); err != nil {
		return Access{}, fmt.Errorf("--auth.tokens-file: %w", err)
	}
	return a, nil
}

// Authenticates reports whether clients need a token or a password.
func (a Access) Authenticates() bool { return a.tokens != nil || a.web.users }

// describe logs how a service at an address is protected.
func (a Access) describe(log *slog.Logger, at Address) {
	switch {
	case a.Authenticates():
		log.Info("Clients must authenticate", "bearer", a.tokens != nil, "basic", a.web.users, "tls", a.web.tls)
		if !a.web.tls && !at.tcp.IP.IsLoopback() {
			log.Warn("There is no TLS, so credentials cross the network in the clear: set tls_server_config in --web.config.file")
		}
	case at.anywhere:
		log.Warn("There is no authentication: whoever can reach the address can send rows, read results and change queries")
	}
}

// ReloadTokens reads the tokens file again, if there is one, and logs the outcome. A bad file changes nothing.
func (d *door) ReloadTokens() error {
	tokens := d.access.tokens
	if tokens == nil {
		return nil
	}
	err := tokens.Reload()
	if d.tokensStale.Store(err != nil); err != nil {
		d.log.Error("The tokens were not reloaded, and the old ones stay in force", "err", err)
		return err
	}
	d.log.Info("Reloaded the tokens", "tokens", tokens.Len())
	return nil
}
