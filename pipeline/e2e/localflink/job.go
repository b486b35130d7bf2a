//go:build unix

// Package localflink runs a Flink SQL script on real Apache Flink 2.2, as a mini-cluster in one JVM on loopback,
// for tests and benchmarks. It needs a JDK 17 or later, and Maven, which fetches the jars into the user's cache folder once.
//
// For throughput, Flink's documentation advises these settings of [Options.Config]:
//
//	pipeline.object-reuse              true: chained operators do not copy each row
//	parallelism.default                the number of cores, and at most that of the partitions
//	execution.checkpointing.interval   as long as the latency allows: each checkpoint is a Kafka transaction
//	execution.buffer-timeout.enabled   false: full network buffers only; it matters only where there is a shuffle
//	state.backend.type                 hashmap, the default, while the state fits the heap
//
// Leave operator chaining on. Mini-batches help only aggregates, joins and upsert sources. Flink's scripts give a
// task manager a heap of fixed size (-Xms equal to -Xmx) and the JVM's default collector, G1. The Kafka clients are
// tuned in the tables' options: properties.batch.size, properties.linger.ms and properties.compression.type.
//
// It is test support, not API: it may change in any release.
package localflink

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

// Options say what to run, and how.
type Options struct {
	// Script is SQL statements, each ended by a semicolon. Each INSERT runs to its end before the next statement.
	Script string
	// Config is Flink's configuration. It overrides the script's SET statements.
	Config map[string]string
	// JVM holds options for Java, such as -Xmx512m.
	JVM []string
}

// Job is a JVM that runs a script. It ends with this process, however that ends.
type Job struct {
	// PID is the JVM's process id.
	PID int
	// Launched is when the JVM was started.
	Launched time.Time

	cmd    *exec.Cmd
	ctx    context.Context
	stdout io.Reader
	dir    string
}

// Usage is what a JVM used in all its life, start-up included.
type Usage struct {
	Ended   time.Time
	CPU     time.Duration // user and system
	PeakRSS int64         // in bytes
}

// The mini-cluster would listen on every interface.
var loopback = []string{"rest.bind-address=127.0.0.1", "rest.address=127.0.0.1", "jobmanager.bind-host=127.0.0.1", "taskmanager.bind-host=127.0.0.1"}

// Start returns when the script's first job is running. Cancelling the context kills the JVM. The caller must call [Job.Wait].
func Start(ctx context.Context, options Options) (*Job, error) {
	classes, err := classPath(ctx)
	if err != nil {
		return nil, err
	}
	j := &Job{ctx: ctx}
	if j.dir, err = os.MkdirTemp("", "localflink-"); err != nil {
		return nil, err
	}
	if err := j.launch(classes, options); err != nil {
		os.RemoveAll(j.dir)
		return nil, fmt.Errorf("starting Flink: %w", err)
	}
	for lines := bufio.NewScanner(j.stdout); lines.Scan(); {
		if lines.Text() == "running" {
			return j, nil
		}
	}
	if _, err := j.Wait(); err != nil {
		return nil, err
	}
	return nil, errors.New("the script starts no job")
}

func (j *Job) logFile() string { return filepath.Join(j.dir, "flink.log") }

func (j *Job) launch(classes string, options Options) error {
	script := filepath.Join(j.dir, "script.sql")
	if err := os.WriteFile(script, []byte(options.Script), 0o600); err != nil {
		return err
	}
	log, err := os.Create(j.logFile())
	if err != nil {
		return err
	}
	defer log.Close()
	args := slices.Concat([]string{"-XX:-UsePerfData", "-Djava.io.tmpdir=" + j.dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", classes},
		options.JVM, []string{"RunScript", script}, loopback)
	for key, value := range options.Config {
		args = append(args, key+"="+value)
	}
	j.cmd = exec.CommandContext(j.ctx, "java", args...)
	j.cmd.Stderr = log
	if _, err := j.cmd.StdinPipe(); err != nil { // the JVM halts when this closes
		return err
	}
	if j.stdout, err = j.cmd.StdoutPipe(); err != nil {
		return err
	}
	j.Launched = time.Now()
	if err := j.cmd.Start(); err != nil {
		return err
	}
	j.PID = j.cmd.Process.Pid
	return nil
}

// Wait returns when the script has ended. The error is the context's if that killed the JVM,
// and else holds the end of Flink's log. The usage is filled in either way.
func (j *Job) Wait() (Usage, error) {
	defer os.RemoveAll(j.dir)
	_, _ = io.Copy(io.Discard, j.stdout) // only so that the JVM never blocks on it
	err := j.cmd.Wait()
	usage := Usage{Ended: time.Now()}
	if state := j.cmd.ProcessState; state != nil {
		usage.CPU, usage.PeakRSS = state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			usage.PeakRSS <<= 10
		}
	}
	switch {
	case err == nil:
		return usage, nil
	case j.ctx.Err() != nil:
		return usage, j.ctx.Err()
	}
	return usage, fmt.Errorf("running Flink: %w\n%s", err, toolcache.Tail(j.logFile()))
}
