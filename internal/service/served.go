package service

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/metrics"
)

const (
	heldEvery = 10 * time.Millisecond
	loadWait  = 2 * time.Second // after which a request for a partition that is being loaded is sent back, to come again
)

// served are the partitions that take requests at this node.
type served struct {
	mu        sync.Mutex
	tenancies []*tenancy // oldest first
}

func (s *served) add(t *tenancy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenancies = append(s.tenancies, t)
}

func (s *served) remove(t *tenancy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenancies = slices.DeleteFunc(s.tenancies, func(other *tenancy) bool { return other == t })
}

const anyPartition = -1

// enter returns a partition that stays open until requests.Done, or nil. One that another node may have taken
// does not count, as its answers could be old.
func (s *served) enter(partition int) *tenancy {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tenancies {
		if (partition == anyPartition || t.lease.Partition == partition) && t.lease.Held() {
			t.requests.Add(1)
			return t
		}
	}
	return nil
}

func (s *served) sources() (all []metrics.PartitionSources) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tenancies {
		from := t.sources()
		from.Server = t.api.Stats
		all = append(all, metrics.PartitionSources{Index: t.lease.Partition, Sources: from})
	}
	return all
}

// local returns a handler for one write, by any of this node's partitions, or nil if it has none.
func (n *Node) local() server.Handler {
	if !n.isLoaded() {
		return nil
	}
	t := n.served.enter(anyPartition)
	if t == nil {
		return nil
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		defer t.requests.Done()
		t.api.ServeHTTP(w, r)
		return nil
	}
}

// servePeer answers what [peers] send.
func (n *Node) servePeer(w http.ResponseWriter, r *http.Request) {
	partition, err := strconv.Atoi(r.Header.Get(partitionHeader))
	if err != nil || partition < 0 || partition >= n.cluster.Partitions {
		http.Error(w, "the request names no partition", http.StatusBadRequest)
		return
	}
	t := n.await(r.Context(), partition)
	if t == nil {
		w.Header().Set(absentHeader, "true")
		w.WriteHeader(http.StatusMisdirectedRequest)
		return
	}
	defer t.requests.Done()
	if r.Header.Get(passingHeader) != "" {
		t.api.ServeHTTP(w, r)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(t.ended, cancel)()
	if r = r.WithContext(ctx); t.control.Answers(r.URL.Path) {
		t.control.ServeHTTP(w, r)
	} else {
		t.api.ServeHTTP(w, r)
	}
	if t.ended.Err() != nil {
		panic(http.ErrAbortHandler) // what was cut short must not pass for a whole answer
	}
}

// await is [served.enter] that waits a while for a partition that this node has claimed.
func (n *Node) await(ctx context.Context, partition int) *tenancy {
	for start := time.Now(); ; {
		if t := n.served.enter(partition); t != nil {
			return t
		}
		if owner, _ := n.keeper.Owner(partition); owner != n.id || time.Since(start) > loadWait || !connect.Wait(ctx, heldEvery) {
			return nil
		}
	}
}
