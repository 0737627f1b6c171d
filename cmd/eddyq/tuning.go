package main

import (
	"fmt"
	"math"
	"runtime"
	"strconv"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/machine"
)

// tuning holds the flags that change how fast results come, and never what they are. A command embeds it.
type tuning struct {
	Policy  string `group:"Tuning (changes no result):" enum:"adaptive,lottery,static,random" default:"adaptive" help:"How the eddy routes: adaptive, lottery, static or random."`
	Batch   count  `group:"Tuning (changes no result):" placeholder:"N" help:"The most rows routed at once (default: 1024)."`
	Workers count  `group:"Tuning (changes no result):" placeholder:"N" help:"Threads that parse and match rows (default: one for each core)."`
}

// options returns the machine's options, as far as the flags set them.
func (t *tuning) options() machine.Options {
	policy, _ := eddy.ParsePolicy(t.Policy) // the flag admits no other name
	return machine.Options{Policy: policy, Batch: int(t.Batch), Workers: t.workers()}
}

func (t *tuning) workers() int {
	const most = 1024 // each brings its own buffers
	if t.Workers == 0 {
		return runtime.GOMAXPROCS(0)
	}
	return min(int(t.Workers), most)
}

// A count is a flag's value from 1 up, or 0 if the flag is absent.
type count int32

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || n < 1 {
		return fmt.Errorf("expected a whole number from 1 to %d, but got %q", math.MaxInt32, text)
	}
	*c = count(n)
	return nil
}
