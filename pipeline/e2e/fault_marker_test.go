//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

// The broker that stays, with the coordinators, and the one that is lost.
const steady, fragile = 0, 1

// Kafka 4.3 ends a transaction without writing its marker to a partition that has no leader (KAFKA-20734). The records
// stay open there, until the next marker of their producer id decides them, whatever the coordinator decided.
// Earlier releases wait for the leader, so for them this is a test of a marker that is late.
func TestFaultLostMarker(t *testing.T) {
	e := ownEnv(t, localkafka.Options{Brokers: 2})
	for _, topic := range []string{"__consumer_offsets", "__transaction_state"} {
		e.PlaceTopic(topic, slices.Repeat([]int32{steady}, localkafka.InternalPartitions), "cleanup.policy=compact")
	}
	for _, tc := range []struct {
		name      string
		placement placement
		onState   bool
		// killed ends the worker, so that a successor meets the open records. If it also aborts, the commit is never sent.
		killed, aborts bool
	}{
		{name: "commit on the target", placement: keptPartitions},
		{name: "commit on the target, worker killed", placement: newKeys, killed: true},
		{name: "commit on the state", placement: newKeys, onState: true},
		{name: "commit on the state, worker killed", placement: keptPartitions, onState: true, killed: true},
		{name: "abort on the target", placement: newKeys, killed: true, aborts: true},
		{name: "abort on the state", placement: keptPartitions, onState: true, killed: true, aborts: true},
	} {
		passed := t.Run(tc.name, func(t *testing.T) {
			j := e.fork(t).describeLiveJob(tc.placement)
			j.mayAbort = tc.aborts
			topic := j.placeTopics(tc.onState)
			j.traffic = j.startTraffic()
			proxy := j.proxy()
			var flags []string
			if tc.aborts {
				flags = []string{"--transaction-timeout", "6s"}
			}
			worker := j.worker("a", flags...)
			j.flows(worker)

			worker.springs("it commits to "+topic, j.beforeCommit(proxy, topic, func() kafkaproxy.Verdict {
				_ = worker.cmd.Process.Signal(syscall.SIGSTOP) // if it has ended, the test's next step says so
				j.kafka.Kill(fragile)
				if tc.aborts {
					return kafkaproxy.LoseRequest
				}
				return kafkaproxy.Deliver
			}))
			j.awaitCoordinator(topic, tc.aborts)
			must(t, j.kafka.Restart(t.Context(), fragile))
			j.requireMarkerLost(topic)

			if tc.killed {
				worker.kill()
				worker = j.worker("a")
			} else {
				worker.signal(syscall.SIGCONT)
			}
			j.finish(worker)
		})
		if !passed {
			must(t, e.kafka.Restart(t.Context(), fragile)) // the next case needs it
		}
	}
}

// placeTopics puts the state, or else half of the target's partitions, on the fragile broker, and returns that topic.
func (j *liveJob) placeTopics(onState bool) string {
	allSteady := slices.Repeat([]int32{steady}, livePartitions)
	j.PlaceTopic(j.source, allSteady)
	j.PlaceTopic(j.deadLetters, []int32{steady}, "retention.ms=-1", "max.message.bytes=2000000")
	if onState {
		j.PlaceTopic(j.target, allSteady)
		j.PlaceTopic(j.state, []int32{fragile}, "cleanup.policy=compact")
		return j.state
	}
	j.PlaceTopic(j.target, slices.Repeat([]int32{steady, fragile}, livePartitions/2))
	j.PlaceTopic(j.state, []int32{steady}, "cleanup.policy=compact")
	return j.target
}

// awaitCoordinator waits until the coordinator has done all that it will about the job's transactions without the fragile broker.
func (j *liveJob) awaitCoordinator(topic string, aborts bool) {
	j.t.Helper()
	eventually(j.t, topic+" has a partition without a leader", func() bool {
		topics, err := j.Admin.ListTopics(j.t.Context(), topic)
		for _, partition := range topics[topic].Partitions {
			if err == nil && partition.Leader < 0 {
				return true
			}
		}
		return false
	})
	if kafkaIs(j.t, localkafka.V2) {
		return // it cannot be asked
	}
	var pending []string
	if kafkaIs(j.t, localkafka.V4) {
		pending = []string{"PrepareCommit", "PrepareAbort"}
	}
	if aborts {
		pending = append(pending, "Ongoing")
	}
	eventually(j.t, "the coordinator has ended the transaction", func() bool {
		listed, err := j.Admin.ListTransactions(j.t.Context(), nil, nil)
		for id, transaction := range listed {
			if strings.HasPrefix(id, "migrate."+j.target+".") && slices.Contains(pending, transaction.State) {
				return false
			}
		}
		return err == nil
	})
}

func (j *liveJob) requireMarkerLost(topic string) {
	j.t.Helper()
	var open int64
	eventually(j.t, topic+" has its leaders again", func() (ok bool) {
		open, ok = j.undecided(topic)
		return ok
	})
	if open == 0 && kafkaIs(j.t, localkafka.V4) {
		j.t.Fatalf("%s has all its markers, so the test shows nothing", topic)
	}
}
