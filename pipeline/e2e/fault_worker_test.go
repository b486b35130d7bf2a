//go:build e2e

package e2e

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"
)

func TestFaultFiftyKillsOverThreeWorkers(t *testing.T) {
	const kills = 50
	j := sharedEnv(t).newLiveJob()
	names := []string{"a", "b", "c"}
	workers := make([]*process, len(names))
	for i, name := range names {
		workers[i] = j.worker(name, "--commit-interval", "50ms")
	}
	random := rand.New(rand.NewPCG(5, 6))
	for kill := range kills {
		i := random.IntN(len(workers))
		if kill%5 != 4 { // the others may fall into the start
			logMark{process: workers[i]}.says("msg=copying")
		}
		time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond) // the moment of the kill
		workers[i].requireRunning()
		workers[i].kill()
		workers[i] = j.worker(names[i], "--commit-interval", "50ms")
		if kill%10 == 9 {
			j.flows(workers[i])
		}
	}
	j.finish(workers...)
}

func TestFaultFrozenWorker(t *testing.T) {
	j := sharedEnv(t).newLiveJob()
	timeouts := []string{"--commit-interval", "1s", "--transaction-timeout", "6s", "--session-timeout", "8s"}
	frozen := j.worker("frozen", timeouts...)
	j.flows(frozen)

	t.Log("alone, it thaws with a transaction that the broker has aborted")
	mark := j.freezeUntilAborted(frozen, "frozen")
	frozen.signal(syscall.SIGCONT)
	mark.says(`msg=waiting .*reason=.+`).says(`msg="going on"`)
	j.flows(frozen)

	t.Log("it thaws after another worker has copied what it holds")
	other := j.worker("other", timeouts...)
	logMark{process: other}.says("msg=copying")
	j.flows(other)
	mark = j.freezeUntilAborted(frozen, "frozen")
	j.flows(other)
	frozen.signal(syscall.SIGCONT)
	mark.says(`msg=waiting .*reason=.+`).says("msg=copying")
	j.finish(frozen, other)
}

// freezeUntilAborted stops a worker inside a transaction, and returns when the broker has timed that out.
func (j *liveJob) freezeUntilAborted(worker *process, name string) logMark {
	id := "migrate." + j.target + ".worker." + name
	transaction := func() string {
		described, err := j.Admin.DescribeTransactions(j.t.Context(), id)
		must(j.t, err)
		return described[id].State
	}
	for {
		worker.awaits("the worker has a transaction open", func() bool { return transaction() == "Ongoing" })
		worker.signal(syscall.SIGSTOP)
		var state string
		worker.awaits("the transaction has ended", func() bool {
			state = transaction()
			return state == "CompleteAbort" || state == "CompleteCommit" || state == "Empty"
		})
		if state == "CompleteAbort" {
			return worker.mark()
		}
		worker.signal(syscall.SIGCONT) // its commit was under way
	}
}
