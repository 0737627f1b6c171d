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
	URL        string        `name:"cluster.nats-url" placeholder:"URL,…" help:"Be a node of a cluster that is kept in these NATS servers' JetStream. The storage is then only for scratch files."`
	Name       string        `name:"cluster.name" placeholder:"NAME" help:"Tells clusters on the same servers apart (default: eddyq)."`
	Partitions int           `name:"cluster.partitions" placeholder:"N" help:"How many a new cluster has, for good (default: 8)."`
	Replicas   int           `name:"cluster.replicas" placeholder:"N" help:"How many servers keep a new cluster's data (default: 3, or 1 on a server that stands alone)."`
	Lease      time.Duration `name:"cluster.lease" placeholder:"TIME" help:"How long a node may be silent before it loses its partitions; the same on every node (default: 6s)."`

	User        string `name:"cluster.nats-user" placeholder:"NAME" help:"The user to log in to NATS as."`
	Password    string `name:"cluster.nats-password-file" placeholder:"FILE" help:"That user's password."`
	Token       string `name:"cluster.nats-token-file" placeholder:"FILE" help:"A token to log in with."`
	Credentials string `name:"cluster.nats-credentials-file" placeholder:"FILE" help:"A .creds file to log in with."`
	NKey        string `name:"cluster.nats-nkey-file" placeholder:"FILE" help:"An NKey seed to log in with."`
	CA          string `name:"cluster.nats-ca-file" placeholder:"FILE" help:"The authority that signed the servers' certificates."`
	Cert        string `name:"cluster.nats-cert-file" placeholder:"FILE" and:"nats-cert" help:"A client certificate."`
	Key         string `name:"cluster.nats-key-file" placeholder:"FILE" and:"nats-cert" help:"Its private key."`
}

func (f *clusterFlags) given() bool { return *f != clusterFlags{} }

func (f *clusterFlags) config() (service.ClusterConfig, error) {
	c := service.ClusterConfig{
		Settings: cluster.Settings{Name: cmp.Or(f.Name, cluster.DefaultName), Partitions: f.Partitions, Replicas: f.Replicas},
		Lease:    cmp.Or(f.Lease, lease.Default),
		NATS: connectors.NATS{
			Login: connectors.Login{Username: f.User, PasswordFile: f.Password}, TokenFile: f.Token, CredentialsFile: f.Credentials, NKeyFile: f.NKey,
		},
	}
	if tls := (connectors.TLS{CAFile: f.CA, CertFile: f.Cert, KeyFile: f.Key}); tls != (connectors.TLS{}) {
		c.NATS.TLS = &tls
	}
	if f.URL == "" {
		return c, errors.New("the other --cluster flags need --cluster.nats-url, such as nats://127.0.0.1:4222")
	} else if c.Lease < shortestLease {
		return c, fmt.Errorf("--cluster.lease cannot be %v: give %v or more", c.Lease, shortestLease)
	}
	for i, text := range strings.Split(f.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		// The text is not quoted, as it may hold a password.
		if u, err := url.Parse(text); err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return c, fmt.Errorf("--cluster.nats-url: address %d is not one such as nats://127.0.0.1:4222 or tls://nats.example.com", i+1)
		}
		c.NATS.URLs = append(c.NATS.URLs, text)
	}
	return c, c.Check()
}

func (f *clusterFlags) open(ctx context.Context, config service.Config) (*service.Node, error) {
	join, err := f.config()
	if err != nil {
		return nil, usageError{err}
	}
	return service.OpenNode(ctx, config, join)
}
