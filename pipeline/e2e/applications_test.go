//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

// application is a peer that runs until its input ends.
type application struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
	stderr output
}

func (e *env) startApplication(program string, args ...string) *application {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), 3*patience)
	a := &application{cmd: exec.CommandContext(ctx, program, args...)}
	a.cmd.Stderr = &a.stderr
	var err error
	a.input, err = a.cmd.StdinPipe()
	must(e.t, err)
	stdout, err := a.cmd.StdoutPipe()
	must(e.t, err)
	a.output = bufio.NewScanner(stdout)
	must(e.t, a.cmd.Start())
	e.t.Cleanup(func() {
		cancel()
		_ = a.cmd.Wait() // it is killed, or has been waited for
	})
	return a
}

// startPeerProducer has Confluent's Python client write what next gives, about 150 times a second.
// The returned function stops it, and returns when all of that is delivered.
func (e *env) startPeerProducer(topic string, value peerSchema, next func() peerRecord) (stop func()) {
	e.t.Helper()
	interpreter, err := python()
	must(e.t, err)
	a := e.startApplication(interpreter, "peer/peer.py", "produce")
	lines := json.NewEncoder(a.input)
	must(e.t, lines.Encode(map[string]any{
		"brokers": strings.Join(e.brokers, ","), "registry": e.registry, "topic": topic, "key": peerSchema{}, "value": value,
	}))
	ctx, cancel := context.WithCancel(e.t.Context())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		defer a.input.Close()
		for ctx.Err() == nil && lines.Encode(next()) == nil {
			time.Sleep(6 * time.Millisecond)
		}
	})
	return func() {
		e.t.Helper()
		cancel()
		feeding.Wait()
		if err := a.cmd.Wait(); err != nil {
			e.t.Fatalf("the producer of %s: %v\n%s", topic, err, &a.stderr)
		}
	}
}

// startJavaConsumer returns a function that has a consumer with default settings go on from
// its group's offsets, read at least limit records or all there are, and leave. It gives their keys.
func (e *env) startJavaConsumer(group string) (read func(topic string, limit int) []string) {
	e.t.Helper()
	jars, err := localkafka.ClassPath(e.t.Context())
	must(e.t, err)
	a := e.startApplication("java", localkafka.QuickJIT, "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", jars, "peer/DefaultConsumer.java", strings.Join(e.brokers, ","), group)
	return func(topic string, limit int) (keys []string) {
		e.t.Helper()
		fmt.Fprintln(a.input, topic, limit)
		for a.output.Scan() {
			if a.output.Text() == "" {
				return keys
			}
			keys = append(keys, a.output.Text())
		}
		e.t.Fatalf("the Java consumer has ended:\n%s", &a.stderr)
		return nil
	}
}
