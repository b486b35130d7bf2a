//go:build e2e

package e2e

import (
	"regexp"
	"syscall"
	"time"
)

// logMark is a place in a worker's log.
type logMark struct {
	*process
	from int
}

func (p *process) mark() logMark { return logMark{p, len(p.stderr.String())} }

// says waits for a match after the mark, and returns the place after it.
func (m logMark) says(pattern string) logMark {
	m.t.Helper()
	wanted := regexp.MustCompile(pattern)
	var match []int
	m.awaits("the log matches "+pattern, func() bool {
		match = wanted.FindStringIndex(m.stderr.String()[m.from:])
		return match != nil
	})
	return logMark{m.process, m.from + match[1]}
}

// copies waits until a worker has begun to copy.
func (p *process) copies() {
	p.t.Helper()
	logMark{process: p}.says("msg=copying")
}

// springs waits until the process has run into a proxy's trap.
func (p *process) springs(what string, sprung <-chan struct{}) {
	p.t.Helper()
	select {
	case <-sprung:
	case <-p.done:
		// The trap may be what ended it, and may not have returned yet.
		select {
		case <-sprung:
		case <-time.After(30 * time.Second):
			p.t.Fatalf("ended with exit code %d before %s: %s", p.cmd.ProcessState.ExitCode(), what, p)
		}
	case <-time.After(patience):
		p.t.Fatalf("gave up waiting until %s: %s", what, p)
	}
}

// awaits is like eventually for something that needs the process to run.
func (p *process) awaits(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		p.requireRunning()
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until %s: %s", what, p)
		}
	}
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) requireRunning() {
	p.t.Helper()
	if p.ended() {
		p.t.Fatalf("ended by itself with exit code %d: %s", p.cmd.ProcessState.ExitCode(), p)
	}
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	p.requireRunning()
	must(p.t, p.cmd.Process.Signal(s))
}
