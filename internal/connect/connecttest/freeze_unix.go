//go:build unix

package connecttest

import "syscall"

// Freeze stops the process where it is, with its connections open.
func (p *Process) Freeze() {
	p.t.Helper()
	check(p.t, p.command.Process.Signal(syscall.SIGSTOP))
}

// Wake lets a frozen process go on.
func (p *Process) Wake() {
	p.t.Helper()
	check(p.t, p.command.Process.Signal(syscall.SIGCONT))
}
