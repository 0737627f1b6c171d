package crew_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/eddyq/eddyq/internal/crew"
)

func TestAPileIsDoneOnceWhenRunReturns(t *testing.T) {
	for size := range 5 {
		for range 200 {
			var next atomic.Int32
			var pile [500]int
			crew.Of(size).Run(func(int) {
				for i := next.Add(1) - 1; int(i) < len(pile); i = next.Add(1) - 1 {
					pile[i]++
				}
			})
			for i, times := range pile {
				if times != 1 {
					t.Fatalf("a crew of %d did item %d %d times", size, i, times)
				}
			}
		}
	}
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "worker 1 failed") {
			t.Errorf("recovered %s", cause)
		}
	}()
	started := make(chan bool)
	crew.Of(2).Run(func(worker int) {
		if worker == 0 {
			<-started
			return
		}
		close(started)
		panic("worker 1 failed")
	})
}
