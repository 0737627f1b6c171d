// Package clustertest has what the tests of a cluster's parts share.
package clustertest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
)

// Open connects to some NATS servers as a node would, until the test ends.
func Open(t testing.TB, urls string, partitions int) *cluster.Cluster {
	t.Helper()
	conn, err := nats.Connect(urls, cluster.Reconnecting()...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	c, err := cluster.Open(ctx, conn, cluster.Settings{Name: cluster.DefaultName, Partitions: partitions}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Peers are partitions that stay where they are, each behind a server on loopback.
type Peers []*httptest.Server

// Serve returns peers with one handler for each partition.
func Serve(t testing.TB, partitions ...http.Handler) (peers Peers) {
	for _, handler := range partitions {
		s := httptest.NewServer(handler)
		t.Cleanup(func() {
			s.CloseClientConnections()
			s.Close()
		})
		peers = append(peers, s)
	}
	return peers
}

// Count implements [cluster.Peers].
func (p Peers) Count() int { return len(p) }

// Near implements [cluster.Peers]. It is not the home partition, which would hide a confusion of the two.
func (p Peers) Near() int { return len(p) - 1 }

// Do implements [cluster.Peers], but tries only once.
func (p Peers) Do(ctx context.Context, partition int, r cluster.Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, p[partition].URL+r.Target, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, r.Header)
	answer, err := p[partition].Client().Do(request)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("partition %d: %w: %w", partition, cluster.ErrCut, err)
	}
	return answer, err
}
