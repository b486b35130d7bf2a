//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// process is a run of migrate. It is killed when its context ends.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	// stdout may be read once done is closed.
	stdout bytes.Buffer

	log *os.File
	// copying is set when a worker has got past its start.
	copying atomic.Bool
}

// start appends the process's log to the file of that name.
func (r *rig) start(ctx context.Context, logName string, brokers []string, args ...string) (p *process, err error) {
	p = &process{cmd: exec.CommandContext(ctx, r.binary, args...), done: make(chan struct{})}
	p.log, err = os.OpenFile(filepath.Join(r.dir, logName+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	p.cmd.Dir = r.dir
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = p
	p.cmd.Env = append(os.Environ(), "MIGRATE_BROKERS="+strings.Join(brokers, ","), "MIGRATE_REGISTRY="+r.registry.URL(), "MIGRATE_CONFIG=")
	p.note("start")
	if err := p.cmd.Start(); err != nil {
		p.log.Close()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // the exit code is read from ProcessState
		p.note(p.cmd.ProcessState.String() + " " + p.stdout.String())
		p.log.Close()
		close(p.done)
	}()
	return p, nil
}

// Write takes the process's log.
func (p *process) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("msg=copying")) {
		p.copying.Store(true)
	}
	return p.log.Write(text)
}

func (p *process) note(event string) {
	fmt.Fprintf(p.log, "--- %s %s\n", time.Now().Format(time.StampMilli), event)
}

func (p *process) signal(s syscall.Signal) {
	p.note("signal: " + s.String())
	_ = p.cmd.Process.Signal(s) // it may have ended, which its exit code shows
}

// exitCode waits for the end. It is -1 if a signal ended the process.
func (p *process) exitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// failure describes a process that has ended in a way that it should not have.
func (p *process) failure() error {
	return fmt.Errorf("migrate %s: %s at %s; see %s", strings.Join(p.cmd.Args[1:], " "), p.cmd.ProcessState, time.Now().Format(time.TimeOnly), p.log.Name())
}

// command runs migrate to its end, past the proxies, and requires exit code 0.
func (r *rig) command(ctx context.Context, args ...string) (stdout []byte, err error) {
	p, err := r.start(ctx, "commands", r.kafka.Addresses(), args...)
	if err != nil {
		return nil, err
	}
	if p.exitCode() != 0 {
		return nil, p.failure()
	}
	return p.stdout.Bytes(), nil
}
