package nats_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/queries/connectors"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secretFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "secret")
	check(t, os.WriteFile(path, []byte(text+"\n"), 0o600))
	return path
}

// operated returns the configuration of a server that trusts a new operator, and the credentials of one of its users.
func operated() (config, credentials string) {
	operator, account, system, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	id := func(key nkeys.KeyPair) string { return must(key.PublicKey()) }
	signed := func(key nkeys.KeyPair) string { return must(jwt.NewAccountClaims(id(key)).Encode(operator)) }
	config = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%s: %q, %s: %q}",
		must(jwt.NewOperatorClaims(id(operator)).Encode(operator)), id(system), id(system), signed(system), id(account), signed(account))
	return config, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(id(user)).Encode(account)), must(user.Seed()))))
}

func TestLogins(t *testing.T) {
	t.Parallel()
	key := must(nkeys.CreateUser())
	trusting, credentials := operated()
	_, strangers := operated()
	for _, c := range []struct {
		setting, config, right, wrong string
		use                           func(s *connectors.NATS, path string)
	}{
		{
			"password_file", "authorization {user: u, password: open-sesame}", "open-sesame", "open-barley",
			func(s *connectors.NATS, path string) { s.Username, s.PasswordFile = "u", path },
		},
		{
			"token_file", "authorization {token: open-sesame}", "open-sesame", "open-barley",
			func(s *connectors.NATS, path string) { s.TokenFile = path },
		},
		{
			"nkey_file", fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(key.PublicKey())),
			string(must(key.Seed())), string(must(must(nkeys.CreateUser()).Seed())),
			func(s *connectors.NATS, path string) { s.NKeyFile = path },
		},
		{"credentials_file", trusting, credentials, strangers, func(s *connectors.NATS, path string) { s.CredentialsFile = path }},
	} {
		t.Run(c.setting, func(t *testing.T) {
			s := &connectors.NATS{URLs: []string{natstest.Start(t, c.config).URL}}
			try := func(path string) error {
				c.use(s, path)
				conn, err := nats.Connect(t.Context(), s)
				if err == nil {
					conn.Close()
				}
				return err
			}
			check(t, try(secretFile(t, c.right)))
			wantError(t, try(secretFile(t, c.wrong)), "Authorization Violation")
			wantError(t, try(filepath.Join(t.TempDir(), "absent")), c.setting)
			for _, secret := range []string{c.wrong, "SUnot-a-key"} {
				if err := try(secretFile(t, secret)); err == nil || strings.Contains(err.Error(), secret) {
					t.Errorf("a wrong secret gave %v", err)
				}
			}
		})
	}
}

// These are the permissions that the manual lists.
func TestPermissions(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, `authorization {users: [{user: admin, password: p}, {user: u, password: p, permissions: {subscribe: "_INBOX.>", publish: [
		"s.allowed", "$JS.API.STREAM.INFO.s", "$JS.API.CONSUMER.CREATE.s.>", "$JS.API.CONSUMER.MSG.NEXT.s.*", "$JS.API.CONSUMER.DELETE.s.*"]}}]}`)
	s := &stream{t: t, js: server.JetStream(client.UserInfo("admin", "p")), name: "s"}
	s.at = connectors.NATS{URLs: []string{server.URL}, Login: connectors.Login{Username: "u", PasswordFile: secretFile(t, "p")}}
	s.create(config{})
	results := resultsOf("allowed", "forbidden")
	send(t, s.sink("s.{v}"), results[:1])
	wantStop(t, s.sink("s.{v}"), results[1:], 0, false, `Permissions Violation for Publish to "s.forbidden"`)
	s.inlet(stops).want(1, string(results[0].Line))
	s.name = "other"
	wantError(t, s.inlet(stops).read(1), `Permissions Violation for Publish to "$JS.API.STREAM.INFO.other"`)
}

func TestConnectingEndsWithItsContext(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	accepted := make(chan net.Conn)
	go func() {
		conn, _ := silent.Accept()
		cancel()
		accepted <- conn
	}()
	_, err := nats.Connect(ctx, &connectors.NATS{URLs: []string{silent.Addr().String()}})
	if err == nil || strings.Contains(err.Error(), "timeout") {
		t.Errorf("got %v", err)
	}
	check(t, (<-accepted).Close())
}
