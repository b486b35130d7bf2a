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

// awaits is like eventually for something that needs the process to run.
func (p *process) awaits(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if p.requireRunning(); time.Now().After(deadline) {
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
