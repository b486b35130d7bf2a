//go:build e2e

package e2e

import (
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

const waitsForBrokers = `msg=waiting .*reason=.*broker`

// A cluster is slow to start and to lose, so the jobs of both placements share each fault.
func TestFaultBrokerKilledAndRestarted(t *testing.T) {
	e := ownEnv(t, localkafka.Options{})
	jobs := []*liveJob{e.fork(t).newLiveJob(keptPartitions), e.fork(t).newLiveJob(newKeys)}
	workers := []*process{jobs[0].worker("a"), jobs[1].worker("a")}
	for range 2 {
		var marks []logMark
		for i, j := range jobs {
			j.flows(workers[i])
			marks = append(marks, workers[i].mark())
		}
		e.kafka.Kill(0)
		for i := range marks {
			marks[i] = marks[i].says(waitsForBrokers)
		}
		must(t, e.kafka.Restart(t.Context(), 0))
		for _, mark := range marks {
			mark.says(`msg="going on"`)
		}
	}
	for i, j := range jobs {
		j.finish(workers[i])
	}
}

func TestFaultLeaderLost(t *testing.T) {
	e := ownEnv(t, localkafka.Options{Brokers: 3})
	jobs := []*liveJob{e.fork(t).newLiveJob(keptPartitions), e.fork(t).newLiveJob(newKeys)}
	var workers [][]*process
	for _, j := range jobs {
		pair := []*process{j.worker("a"), j.worker("b")}
		pair[1].copies()
		j.flows(pair[0])
		workers = append(workers, pair)
	}

	// Each broker leads some of the sources and the targets. Every checkpoint needs the state's leader.
	state := jobs[0].state
	topics, err := e.Admin.ListTopics(t.Context(), state)
	must(t, err)
	e.kafka.Kill(int(topics[state].Partitions[0].Leader))
	for i, j := range jobs {
		j.finish(workers[i]...)
	}
}
