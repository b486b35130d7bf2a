// Package daemon runs a server for the end-to-end tests, on loopback, so that it cannot outlive them.
package daemon

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
)

// leashed runs its arguments, sends them each signal that its standard input names, and kills them when that closes.
// We hold the other end, and the system closes it however we end, so that no server outlives a killed test.
const leashed = `
exec 3<&0
"$@" & server=$!
{ while read -r signal <&3; do kill -s "$signal" $server; done; kill -9 $server; } & guard=$!
wait $server
kill $guard 2>/dev/null
`

// Process is one run of a server.
type Process struct {
	leash io.WriteCloser
	gone  chan struct{}
}

// Start runs a program, and appends its output to a file.
func Start(logFile, program string, args []string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("sh", slices.Concat([]string{"-c", leashed, "sh", program}, args)...)
	cmd.Stdout = log
	cmd.Stderr = log
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{leash: leash, gone: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it ends by a signal
		close(p.gone)
	}()
	return p, nil
}

// Gone is closed when the process has ended.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Signal takes a name such as TERM.
func (p *Process) Signal(name string) error {
	_, err := fmt.Fprintln(p.leash, name)
	return err
}

// Kill returns when the process is gone.
func (p *Process) Kill() {
	p.leash.Close()
	<-p.gone
}
