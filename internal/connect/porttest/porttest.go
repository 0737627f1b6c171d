// Package porttest finds ports for tests' servers that must be told their address, or come back at the same one.
package porttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
)

// No common system gives one of these to a socket that asks for any port, so none is taken while its server is down.
const first, count = 12000, 20000

var given sync.Map

// Free returns a loopback port on which nothing listens, and never the same one twice.
func Free(t testing.TB) int {
	t.Helper()
	var err error
	for range 100 {
		port := first + rand.IntN(count)
		if _, isGiven := given.LoadOrStore(port, true); isGiven {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatalf("found no free port: %v", err)
	return 0
}
