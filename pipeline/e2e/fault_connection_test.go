//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
)

func TestFaultCutConnections(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		proxy := j.proxy()
		worker := j.worker("a")
		j.flows(worker)

		t.Log("an answer is lost after the broker has done the work, or a request before")
		for _, verdict := range []kafkaproxy.Verdict{kafkaproxy.LoseAnswer, kafkaproxy.LoseRequest} {
			for _, kind := range slices.Repeat([]kmsg.Key{kmsg.Produce, kmsg.EndTxn, kmsg.Fetch}, 3) {
				worker.springs("the proxy has cut off a "+kind.Name(), proxy.Trap(t.Context(), kafkaproxy.Next(kind, verdict)))
			}
			worker.springs("the proxy has cut off a heartbeat", proxy.Trap(t.Context(), kafkaproxy.Next(kmsg.Heartbeat, verdict)))
			j.flows(worker)
		}

		t.Log("all connections are cut at once")
		for range 3 {
			proxy.Cut()
			j.flows(worker)
		}

		t.Log("no connection can be made for a while")
		mark := worker.mark()
		j.cutOffBeforeCommit(proxy, worker)
		mark = mark.says(waitsForBrokers)
		proxy.Set(kafkaproxy.Up)
		mark.says(`msg="going on"`)
		j.finish(worker)
	})
}

func TestFaultCutOffPastTheTimeout(t *testing.T) {
	t.Parallel()
	j := sharedEnv(t).newLiveJob(keptPartitions)
	j.mayAbort = true
	proxy := j.proxy()
	worker := j.worker("a", "--transaction-timeout", "5s")
	j.flows(worker)
	j.cutOffBeforeCommit(proxy, worker)
	j.settle(j.target)
	proxy.Set(kafkaproxy.Up)
	if seen := j.finish(worker); seen.copies == 0 {
		t.Error("no copy was aborted, so the test shows nothing")
	}
}

// beforeCommit sets a trap for the next request to end a transaction while one is open in a topic.
func (j *liveJob) beforeCommit(proxy *kafkaproxy.Proxy, topic string, fault func() kafkaproxy.Verdict) <-chan struct{} {
	return proxy.Trap(j.t.Context(), func(kind kmsg.Key) kafkaproxy.Verdict {
		if kind != kmsg.EndTxn || !j.hasOpenTransaction(topic) {
			return kafkaproxy.Skip
		}
		return fault()
	})
}

func (j *liveJob) cutOffBeforeCommit(proxy *kafkaproxy.Proxy, writer *process) {
	j.t.Helper()
	writer.springs("it commits copies", j.beforeCommit(proxy, j.target, func() kafkaproxy.Verdict {
		proxy.Set(kafkaproxy.Down)
		return kafkaproxy.LoseRequest
	}))
}
