package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/lease"
	"github.com/eddyq/eddyq/internal/service"
	"github.com/eddyq/eddyq/queries/connectors"
)

const shortestLease = time.Second

// clusterFlags make serve a node of a cluster.
type clusterFlags struct {
	URL        *string       `name:"cluster.nats-url" placeholder:"URL,…" help:"Be a node of a cluster that is kept in these NATS servers' JetStream. The storage is then only for scratch files."`
	Name       string        `name:"cluster.name" placeholder:"NAME" help:"Tells clusters on the same servers apart (default: eddyq)."`
	Partitions int           `name:"cluster.partitions" placeholder:"N" help:"How many a new cluster has, for good (default: 8)."`
	Replicas   int           `name:"cluster.replicas" placeholder:"N" help:"How many servers keep a new cluster's data (default: 3, or 1 on a server that stands alone)."`
	Lease      time.Duration `name:"cluster.lease" placeholder:"TIME" help:"How long a node may be silent before it loses its partitions; the same on every node (default: 6s)."`

	User        string `name:"cluster.nats-user" placeholder:"NAME" help:"The user to log in to NATS as."`
	Password    string `name:"cluster.nats-password-file" placeholder:"FILE" xor:"nats-login" help:"That user's password."`
	Token       string `name:"cluster.nats-token-file" placeholder:"FILE" xor:"nats-login" help:"A token to log in with."`
	Credentials string `name:"cluster.nats-credentials-file" placeholder:"FILE" xor:"nats-login" help:"A .creds file to log in with."`
	NKey        string `name:"cluster.nats-nkey-file" placeholder:"FILE" xor:"nats-login" help:"An NKey seed to log in with."`
	CA          string `name:"cluster.nats-ca-file" placeholder:"FILE" help:"The authority that signed the servers' certificates."`
	Cert        string `name:"cluster.nats-cert-file" placeholder:"FILE" and:"nats-cert" help:"A client certificate."`
	Key         string `name:"cluster.nats-key-file" placeholder:"FILE" and:"nats-cert" help:"Its private key."`
}

func (f *clusterFlags) given() bool { return *f != clusterFlags{} }

func (f *clusterFlags) config() (c service.ClusterConfig, err error) {
	c = service.ClusterConfig{
		Settings: cluster.Settings{Name: cmp.Or(f.Name, cluster.DefaultName), Partitions: f.Partitions, Replicas: f.Replicas},
		Lease:    cmp.Or(f.Lease, lease.Default),
		NATS: connectors.NATS{
			Login: connectors.Login{Username: f.User, PasswordFile: f.Password}, TokenFile: f.Token, CredentialsFile: f.Credentials, NKeyFile: f.NKey,
		},
	}
	if tls := (connectors.TLS{CAFile: f.CA, CertFile: f.Cert, KeyFile: f.Key}); tls != (connectors.TLS{}) {
		c.NATS.TLS = &tls
	}
	switch {
	case f.URL == nil:
		return c, errors.New("the other --cluster flags need --cluster.nats-url, such as nats://127.0.0.1:4222")
	case strings.TrimSpace(*f.URL) == "": // as from a variable that is not set; it must not start a single machine
		return c, errors.New("--cluster.nats-url is empty: give an address such as nats://127.0.0.1:4222, or leave it out for a single machine")
	case (f.User == "") != (f.Password == ""):
		return c, errors.New("--cluster.nats-user and --cluster.nats-password-file must be used together")
	case c.Lease < shortestLease:
		return c, fmt.Errorf("--cluster.lease cannot be %v: give %v or more", c.Lease, shortestLease)
	}
	c.NATS.URLs, err = parseNATSURLs(*f.URL)
	return c, cmp.Or(err, c.Check())
}

// parseNATSURLs never quotes an address, as it may hold a password. It refuses one whose password has been cut by
// a comma or a slash, since a part of that would be looked up as a host, and shown.
func parseNATSURLs(list string) (urls []string, err error) {
	for i, text := range strings.Split(list, ",") {
		hasLogin, hasScheme := strings.Contains(text, "@"), strings.Contains(text, "://")
		if text = strings.TrimSpace(text); !hasScheme {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			hasLogin && (u.User == nil || i > 0 && !hasScheme || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")) {
			hint := ""
			if strings.Contains(list, "@") {
				hint = "; percent-encode a password's punctuation, or give it with --cluster.nats-password-file"
			}
			return nil, fmt.Errorf("--cluster.nats-url: address %d is not one such as nats://127.0.0.1:4222 or tls://nats.example.com%s", i+1, hint)
		}
		urls = append(urls, text)
	}
	return urls, nil
}

func (f *clusterFlags) open(ctx context.Context, config service.Config) (*service.Node, error) {
	join, err := f.config()
	if err != nil {
		return nil, usageError{err}
	}
	return service.OpenNode(ctx, config, join)
}
