package mqtt

import (
	"context"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

// An acker does the writing of a source's link. It has a goroutine of its own, so that acknowledgements and pings
// go out while the reader waits for the broker or for the machine.
type acker struct {
	link    *link
	writing sync.Mutex
	wake    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	due  []uint16 // logged, in the order in which they came
	owed int      // batches that have not been logged
}

// startAcker takes charge of a link, which it closes once ctx ends.
func startAcker(ctx context.Context, l *link) *acker {
	a := &acker{link: l, wake: make(chan struct{}, 1)}
	ctx, a.cancel = context.WithCancel(ctx)
	a.running.Go(func() { a.run(ctx) })
	context.AfterFunc(ctx, func() { time.AfterFunc(2*farewell, l.cut) }) // a broker that hangs must not hold up a stop
	return a
}

// stop returns once the link is closed.
func (a *acker) stop() {
	a.cancel()
	a.running.Wait()
	a.link.drain()
}

// owe returns what to call when the batch with some packets is logged.
func (a *acker) owe(ids []uint16) (logged func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.owed++
	return func() { a.settle(ids) }
}

// forgive says that the last batch will never be logged.
func (a *acker) forgive() { a.settle(nil) }

func (a *acker) settle(ids []uint16) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.due = append(a.due, ids...)
	a.owed--
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// run leaves it to the reader to report a broken link.
func (a *acker) run(ctx context.Context) {
	ping := time.NewTicker(a.link.pingEvery)
	defer ping.Stop()
	for {
		select {
		case <-a.wake:
			a.acknowledge()
		case <-ping.C:
			_ = a.send(&packets.Pingreq{})
		case <-ctx.Done():
			a.finish()
			return
		}
	}
}

// finish waits a moment for the batches on their way to the log, which the broker would otherwise send again.
func (a *acker) finish() {
	late := time.After(farewell)
	for waits := true; waits && a.acknowledge() > 0; {
		select {
		case <-a.wake:
		case <-late:
			waits = false
		}
	}
	_ = a.send(&packets.Disconnect{})
}

// acknowledge sends what is due, and returns how many batches are still owed.
func (a *acker) acknowledge() (owed int) {
	a.mu.Lock()
	due, owed := a.due, a.owed
	a.due = nil
	a.mu.Unlock()

	a.writing.Lock()
	defer a.writing.Unlock()
	var ack packets.Puback
	for _, ack.PacketID = range due {
		a.link.write(&ack)
	}
	_ = a.link.flush()
	return owed
}

func (a *acker) send(p packets.Packet) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	return a.link.send(p)
}
