//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// process is a run of the migrate binary. If it is still there when its test ends, it is killed.
type process struct {
	stdout, stderr output

	t    *testing.T
	cmd  *exec.Cmd
	done chan struct{}
}

// output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// start runs migrate in the background, against the test's cluster.
func (e *env) start(args ...string) *process {
	e.t.Helper()
	path, err := testedBinary()
	must(e.t, err)
	return e.startBinary(path, args...)
}

func (e *env) startBinary(path string, args ...string) *process {
	e.t.Helper()
	p := &process{t: e.t, cmd: exec.Command(path, args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = e.dir, &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "MIGRATE_BROKERS="+strings.Join(e.brokers, ","), "MIGRATE_REGISTRY="+e.registry, "MIGRATE_CONFIG="+e.config)
	if from := e.origin; from != nil {
		p.cmd.Env = append(p.cmd.Env, "MIGRATE_BROKERS="+strings.Join(from.brokers, ","), "MIGRATE_REGISTRY="+from.registry, "MIGRATE_CONFIG="+from.config,
			"MIGRATE_TARGET_BROKERS="+strings.Join(e.brokers, ","), "MIGRATE_TARGET_REGISTRY="+e.registry, "MIGRATE_TARGET_CONFIG="+e.config)
	}
	must(e.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit code is read from ProcessState
		close(p.done)
	}()
	e.t.Cleanup(p.kill)
	return p
}

// run runs migrate to its end, and requires an exit code.
func (e *env) run(code int, args ...string) *process {
	e.t.Helper()
	p := e.start(args...)
	p.wait(code)
	return p
}

// wait requires that the process ends, with that exit code.
func (p *process) wait(code int) {
	p.t.Helper()
	if got := p.exitCode(); got != code {
		p.t.Fatalf("exit code %d, want %d: %s", got, code, p)
	}
}

// exitCode requires that the process ends. The code is -1 if a signal ended it.
func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatalf("still running after %s: %s", patience, p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// stop sends SIGTERM, and requires a clean exit.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	p.wait(0)
}

// kill is kill -9, and returns when the process is gone.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
}

func (p *process) String() string {
	return strings.Join(p.cmd.Args[1:], " ") + "\n--- stdout\n" + p.stdout.String() + "--- stderr\n" + p.stderr.String()
}
