//go:build e2e

package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
)

func TestFaultSignalIsObeyedInAnOutage(t *testing.T) {
	t.Parallel()
	j := sharedEnv(t).newLiveJob(keptPartitions)
	// A worker that is stopped in an outage cannot commit, and its successors may lose their brokers as they take over.
	j.mayAbort = true
	first := j.worker("a")
	j.flows(first)
	first.stop()
	brokers := j.brokers

	// The outage begins at the command's first request of a kind: as it connects, asks, reads, writes or commits.
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.ListOffsets, kmsg.Fetch}
	for _, command := range []struct {
		args    []string
		moments []kmsg.Key
	}{
		{[]string{"plan", j.plan}, reads},
		{[]string{"status", j.plan}, reads},
		{[]string{"verify", j.plan}, reads},
		{[]string{"cutover", j.plan}, reads},
		{[]string{"dlq", "replay", j.plan}, append(reads, kmsg.InitProducerID)},
		{[]string{"run", j.plan, "--worker", "a", "--session-timeout", "6s"}, append(reads, kmsg.JoinGroup, kmsg.InitProducerID, kmsg.Produce, kmsg.EndTxn)},
	} {
		for outage, state := range map[string]kafkaproxy.State{"down": kafkaproxy.Down, "silent": kafkaproxy.Silent} {
			for _, moment := range command.moments {
				j.brokers = brokers
				proxy := j.proxy()
				sprung := proxy.Trap(t.Context(), func(kind kmsg.Key) kafkaproxy.Verdict {
					if kind != moment {
						return kafkaproxy.Skip
					}
					proxy.Set(state)
					return kafkaproxy.Deliver
				})
				p := j.start(command.args...)
				p.springs("it sends "+moment.Name(), sprung)
				time.Sleep(100 * time.Millisecond) // the moment of the signal: it has met the outage, or waits for an answer

				signalled := time.Now()
				_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have given up already
				code := p.exitCode()
				t.Logf("%s, brokers %s from %s: exit code %d after %s", command.args[0], outage, moment.Name(), code, time.Since(signalled).Round(time.Millisecond))
				if code != 1 && (code != 0 || command.args[0] != "run") {
					t.Errorf("exit code %d is not that of a command that was stopped: %s", code, p)
				}
				proxy.Close()
			}
		}
	}

	j.brokers = brokers
	j.run(3, "dlq", "replay", j.plan) // ends what the last replay left open; the letters still fail
	j.finish(j.worker("a"))
}
