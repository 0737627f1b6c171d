package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/wire"
)

// The headers between [peers] and [Node.servePeer].
const (
	partitionHeader = "Eddyq-Partition"
	passingHeader   = "Eddyq-Passing"
	absentHeader    = "Eddyq-Absent" // the node does not serve the partition, and did nothing
)

const firstResend, longestResend = 5 * time.Millisecond, 500 * time.Millisecond

// peers implement [cluster.Peers] by the leases and the wire.
type peers struct{ node *Node }

func (p peers) Count() int { return p.node.cluster.Partitions }

func (p peers) Near() int {
	if t := p.node.served.enter(anyPartition); t != nil {
		defer t.requests.Done()
		return t.lease.Partition
	}
	return rand.IntN(p.Count())
}

func (p peers) Do(ctx context.Context, partition int, r cluster.Request) (*http.Response, error) {
	header := http.Header{partitionHeader: {strconv.Itoa(partition)}}
	if maps.Copy(header, r.Header); r.Passing {
		header.Set(passingHeader, "true")
	}
	r.Header = header
	failure, start := cluster.ErrNoOwner, time.Now()
	for pause := firstResend; ; pause = min(2*pause, longestResend) {
		owner, moved := p.node.keeper.Owner(partition)
		if owner != "" {
			answer, delivered := p.try(ctx, owner, r)
			if answer != nil {
				return answer, nil
			} else if delivered {
				failure = cluster.ErrCut
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if r.Once && errors.Is(failure, cluster.ErrCut) || time.Since(start) > cluster.Patience || p.node.cluster.Conn.IsClosed() {
			if doubt := p.node.keeper.Doubt(); doubt != nil {
				failure = fmt.Errorf("%w (%w)", failure, doubt)
			}
			return nil, fmt.Errorf("partition %d: %w", partition, failure)
		}
		select {
		case <-moved:
			pause = firstResend
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// try returns a node's answer, or else whether the partition may have got the request.
func (p peers) try(ctx context.Context, node string, r cluster.Request) (answer *http.Response, delivered bool) {
	answer, err := p.node.wire.Do(ctx, node, r)
	if err != nil {
		p.node.log.Debug("A node gave no answer", "node", node, "err", err)
		return nil, !errors.Is(err, wire.ErrUnreached)
	}
	if answer.StatusCode != http.StatusMisdirectedRequest {
		return answer, true
	}
	_ = answer.Body.Close()
	return nil, answer.Header.Get(absentHeader) == ""
}

// clientPeers hold back clients' requests until the node's rules are in force, as a single machine does by not listening.
type clientPeers struct{ peers }

func (p clientPeers) Do(ctx context.Context, partition int, r cluster.Request) (*http.Response, error) {
	if !p.node.isLoaded() {
		select {
		case <-p.node.loaded:
		case <-time.After(cluster.Patience):
			return nil, errors.New("this node's rules are not in force yet")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return p.peers.Do(ctx, partition, r)
}
