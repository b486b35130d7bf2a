//go:build e2e

package e2e

import (
	"encoding/json"
	"strconv"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

// replayJob has copied its source, and replays its dead letters through a proxy.
type replayJob struct {
	*liveJob
	proxy *kafkaproxy.Proxy
}

func (e *env) newReplayJob(p placement) *replayJob {
	j := &replayJob{liveJob: e.newLiveJob(p)}
	j.stopTraffic()
	j.proxy = j.env.proxy()
	return j
}

// addLetters has the job make more dead letters, so that a fault finds work left however much a replay commits at once.
func (j *replayJob) addLetters() {
	const count = 2500
	records := []*kgo.Record{j.order(0, strconv.Itoa(count))}
	for n := range count {
		records = append(records, j.order(n, "n/a"))
	}
	j.from.Produce(records...)
	j.run(0, "run", j.plan, "--until-caught-up")
}

func (j *replayJob) replay() *process {
	p := j.start("dlq", "replay", j.mendedPlan())
	j.workers = append(j.workers, p)
	return p
}

// replayUntilCommit starts a replay of new letters, and brings about a fault as that is about to commit copies.
func (j *replayJob) replayUntilCommit(fault func(replay *process) kafkaproxy.Verdict) *process {
	j.t.Helper()
	j.addLetters()
	started := make(chan *process, 1)
	sprung := j.beforeCommit(j.proxy, j.target, func() kafkaproxy.Verdict { return fault(<-started) })
	replay := j.replay()
	started <- replay
	replay.springs("the replay commits copies", sprung)
	return replay
}

// completes requires that a replay does the rest, or exits with the code for an outage, after which another does the rest.
func (j *replayJob) completes(replay *process) {
	j.t.Helper()
	if replay.exitCode() == 1 {
		replay = j.replay()
	}
	replay.wait(0)
}

func (j *replayJob) finish() repeats {
	j.t.Helper()
	var list struct{ Open *int }
	listed := j.run(0, "dlq", "list", j.plan, "--format", "json")
	must(j.t, json.Unmarshal([]byte(listed.stdout.String()), &list))
	if list.Open == nil || *list.Open != 0 {
		j.t.Errorf("letters are still open: %s", listed)
	}
	return j.requireExactReplay()
}

// sends returns a fault that sends a signal to the replay.
func sends(signal syscall.Signal, verdict kafkaproxy.Verdict) func(*process) kafkaproxy.Verdict {
	return func(replay *process) kafkaproxy.Verdict {
		_ = replay.cmd.Process.Signal(signal) // it waits for the proxy, so it has not ended
		return verdict
	}
}

func TestFaultReplayInterrupted(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newReplayJob(p)

		t.Log("killed before its commit arrives, and after")
		for _, verdict := range []kafkaproxy.Verdict{kafkaproxy.LoseRequest, kafkaproxy.Deliver} {
			j.replayUntilCommit(sends(syscall.SIGKILL, verdict)).wait(-1)
			j.replay().wait(0)
		}

		t.Log("stopped")
		j.completes(j.replayUntilCommit(sends(syscall.SIGTERM, kafkaproxy.Deliver)))

		t.Log("its commit is lost, or the answer")
		for _, verdict := range []kafkaproxy.Verdict{kafkaproxy.LoseRequest, kafkaproxy.LoseAnswer} {
			j.completes(j.replayUntilCommit(func(*process) kafkaproxy.Verdict { return verdict }))
		}

		t.Log("the answer to a write is lost")
		j.addLetters()
		sprung := j.proxy.Trap(t.Context(), kafkaproxy.Next(kmsg.Produce, kafkaproxy.LoseAnswer))
		replay := j.replay()
		replay.springs("the replay writes", sprung)
		j.completes(replay)

		t.Log("frozen until another has done the rest")
		frozen := j.replayUntilCommit(sends(syscall.SIGSTOP, kafkaproxy.LoseRequest))
		j.replay().wait(0)
		frozen.signal(syscall.SIGCONT)
		j.completes(frozen)
		j.finish()
	})
}

func TestFaultTwoReplaysRace(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newReplayJob(p)
		j.mayAbort = true
		for range 3 {
			j.replayUntilCommit(sends(syscall.SIGKILL, kafkaproxy.LoseRequest)).wait(-1)
			a, b := j.replay(), j.replay()
			codes := [2]int{a.exitCode(), b.exitCode()}
			if codes != [2]int{0, 0} && codes != [2]int{0, 1} && codes != [2]int{1, 0} {
				t.Fatalf("exit codes %v, but one should do the rest, and the other end or give way", codes)
			}
		}
		j.finish()
	})
}

func TestFaultReplayLosesItsBroker(t *testing.T) {
	j := ownEnv(t, localkafka.Options{}).newReplayJob(newKeys)
	replay := j.replayUntilCommit(func(*process) kafkaproxy.Verdict {
		j.kafka.Kill(0)
		return kafkaproxy.LoseRequest
	})
	must(t, j.kafka.Restart(t.Context(), 0))
	j.completes(replay)
	j.finish()
}
