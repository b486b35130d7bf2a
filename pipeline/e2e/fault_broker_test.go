//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

const waitsForBrokers = `msg=waiting .*reason="for the brokers`

func TestFaultBrokerKilledAndRestarted(t *testing.T) {
	j := ownEnv(t, localkafka.Options{}).newLiveJob()
	worker := j.worker("a")
	for range 2 {
		j.flows(worker)
		mark := worker.mark()
		j.kafka.Kill(0)
		mark = mark.says(waitsForBrokers)
		must(t, j.kafka.Restart(t.Context(), 0))
		mark.says(`msg="going on"`)
	}
	j.finish(worker)
}

func TestFaultLeaderLost(t *testing.T) {
	j := ownEnv(t, localkafka.Options{Brokers: 3}).newLiveJob()
	a, b := j.worker("a"), j.worker("b")
	logMark{process: b}.says("msg=copying")
	j.flows(a)

	// Each broker leads some of the source and the target. Every commit needs the state's leader.
	stateTopic := "migrate." + j.target + ".state"
	topics, err := j.Admin.ListTopics(t.Context(), stateTopic)
	must(t, err)
	mark := a.mark()
	j.kafka.Kill(int(topics[stateTopic].Partitions[0].Leader))
	mark.says(waitsForBrokers).says(`msg="going on"`)
	j.finish(a, b)
}

func TestFaultCutConnections(t *testing.T) {
	j := sharedEnv(t).newLiveJob()
	if len(j.brokers) != 1 {
		t.Skip("the proxy stands in for one broker")
	}
	proxy := newBrokerProxy(t, j.brokers[0])
	j.brokers = []string{proxy.address}
	worker := j.worker("a")
	j.flows(worker)

	t.Log("the broker does the work, and its answer is lost")
	for _, kind := range slices.Repeat([]kmsg.Key{kmsg.Produce, kmsg.EndTxn, kmsg.TxnOffsetCommit, kmsg.Fetch, kmsg.Heartbeat}, 3) {
		proxy.doomed.Store(&kind)
		worker.awaits("the proxy has cut off a "+kind.Name(), func() bool { return proxy.doomed.Load() == nil })
	}
	j.flows(worker)

	t.Log("all connections are cut at once")
	for range 3 {
		proxy.setDown(false)
		j.flows(worker)
	}

	t.Log("no connection can be made until the open transaction has timed out")
	mark := worker.mark()
	proxy.setDown(true)
	mark = mark.says(waitsForBrokers)
	j.settle(j.target)
	proxy.setDown(false)
	mark.says(`msg="going on"`)
	j.finish(worker)
}
