//go:build !unix

package connecttest

// Freeze skips the test, as this system has no SIGSTOP.
func (p *Process) Freeze() { p.t.Skip("this system cannot freeze a process") }

// Wake has nothing to do, as nothing is frozen.
func (*Process) Wake() {}
