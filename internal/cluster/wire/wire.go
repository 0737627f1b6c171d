// Package wire carries HTTP between the nodes of a cluster over core NATS, so that they need no addresses of each
// other, and no credentials but those for NATS.
//
// A call is a request and its answer. Each of the two is a run of bytes, a head and then a body, which is cut into
// frames. All calls from one node to another share a link, which does for them what NATS does not:
//
//   - It numbers its frames. A gap ends the link and fails its calls, so a loss is never a hole or an early end.
//   - It bounds the bytes that are on their way, so NATS never has much to hold for a node.
//   - While it has calls, however many, it has one ping and one pong each beat. They show that the peer is alive,
//     and as they are numbered too, they show the loss of a last frame.
//
// A link needs no handshake, as its first frame opens it. A small call is thus one message each way.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
)

// ErrUnreached is wrapped by the error of a request that has reached no handler, and never will.
// After any other error, the request may have been carried out.
var ErrUnreached = errors.New("the request was not delivered")

var errClosed = errors.New("the node is stopping")

// A peer is given up after some beats of silence. Beats are counted and not timed, so a pause of this process is one beat.
const (
	beat        = 500 * time.Millisecond
	silentBeats = 6
)

var validNode = regexp.MustCompile(`^[A-Za-z0-9-]+$`)

// A Wire is a node's end of its calls, in both directions. It is safe for concurrent use.
type Wire struct {
	cluster *cluster.Cluster
	node    string
	prefix  string // of every node's subjects
	handler http.Handler

	subscription *nats.Subscription
	open         context.Context
	shut         context.CancelFunc
	loops        sync.WaitGroup
	posted       chan struct{} // tells that outbox has messages

	// mu is never held during a call to NATS, which blocks if its server is frozen.
	mu       sync.Mutex
	links    map[uint64]*link
	dialed   map[string]*link // the links that this node opened, by peer
	outbox   []message
	maxPiece int // how many of a call's bytes fit in a frame
}

// Listen serves the requests for a node, whose id is of letters, digits and hyphens.
func Listen(c *cluster.Cluster, node string, h http.Handler) (*Wire, error) {
	return listen(c, node, h, time.Tick(beat))
}

func listen(c *cluster.Cluster, node string, h http.Handler, beats <-chan time.Time) (*Wire, error) {
	if !validNode.MatchString(node) {
		return nil, fmt.Errorf("a node's id cannot be %q: give letters, digits and hyphens", node)
	}
	w := &Wire{
		cluster: c, node: node, prefix: c.Subject("node."), handler: h, posted: make(chan struct{}, 1),
		links: map[uint64]*link{}, dialed: map[string]*link{}, maxPiece: pieceLimit(c.Conn),
	}
	w.open, w.shut = context.WithCancel(context.Background())
	if err := w.subscribe(); err != nil {
		w.Close()
		return nil, fmt.Errorf("cannot subscribe to %s%s.> in NATS: %w", w.prefix, node, err)
	}
	w.loops.Go(w.publish)
	w.loops.Go(func() { w.keepTime(beats) })
	return w, nil
}

func (w *Wire) subscribe() (err error) {
	if w.subscription, err = w.cluster.Conn.Subscribe(w.prefix+w.node+".>", w.receive); err != nil {
		return err
	}
	if err := w.subscription.SetPendingLimits(-1, -1); err != nil { // the links' windows are the bound
		return err
	}
	ctx, cancel := context.WithTimeout(w.open, cluster.Patience)
	defer cancel()
	return cluster.Retry(ctx, func(ctx context.Context) error {
		err := w.cluster.Conn.FlushWithContext(ctx)
		if err != nil && w.cluster.Conn.IsReconnecting() {
			return nats.ErrConnectionReconnecting
		}
		return err
	})
}

// Do sends a request to a node, once, and returns when the answer begins. The answer's body must be closed, and
// r.Body must not change until then. Closing it, or the end of ctx, ends the handler's context.
// Reading it gives [io.EOF] only after all that the handler wrote.
func (w *Wire) Do(ctx context.Context, node string, r cluster.Request) (*http.Response, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	a := newAnswer(node)
	var err error
	if node == w.node {
		err = w.callSelf(r, a)
	} else {
		err = w.callPeer(node, r, a)
	}
	if err != nil {
		return nil, fmt.Errorf("node %s: %w: %w", node, ErrUnreached, err)
	}
	return a.await(ctx)
}

// Close fails the calls in both directions, and ends their handlers' contexts. It does not wait for the handlers.
func (w *Wire) Close() {
	w.mu.Lock()
	for _, l := range w.links {
		l.hangUp(errClosed)
	}
	w.shut()
	w.mu.Unlock()
	w.loops.Wait()
	_ = w.subscription.Unsubscribe() // it fails only if the subscription has ended already
}

func (w *Wire) keepTime(beats <-chan time.Time) {
	for {
		select {
		case <-w.open.Done():
			return
		case <-beats:
			w.beat()
		}
	}
}

func (w *Wire) beat() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.links {
		l.beat()
	}
}

// signal wakes the one goroutine that waits on a channel with room for one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
