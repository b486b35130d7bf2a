//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
)

func TestFaultKillsOverThreeWorkers(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		const kills = 25
		j := sharedEnv(t).newLiveJob(p)
		names := []string{"a", "b", "c"}
		workers := make([]*process, len(names))
		for i, name := range names {
			workers[i] = j.worker(name, "--commit-interval", "50ms")
		}
		random := rand.New(rand.NewPCG(5, uint64(len(p))))
		for kill := range kills {
			i := random.IntN(len(workers))
			if kill%5 != 4 { // the others may fall into the start
				workers[i].copies()
			}
			time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond) // the moment of the kill
			workers[i].requireRunning()
			workers[i].kill()
			workers[i] = j.worker(names[i], "--commit-interval", "50ms")
			if kill%10 == 9 {
				j.flows(workers[i])
			}
		}
		for _, w := range workers {
			w.copies()
		}
		j.finish(workers...)
	})
}

func TestFaultKilledInTransaction(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		worker := j.worker("a")
		for _, successor := range []string{"a", "a", "b"} {
			j.flows(worker)
			j.killInTransaction(worker)
			worker = j.worker(successor)
		}
		j.finish(worker)
	})
}

// Each successor gets a little further into its takeover than the last one did.
func TestFaultKilledWhileTakingOver(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		proxy := j.proxy()
		first := j.worker("a")
		j.flows(first)
		j.killInTransaction(first)

		writes := []kmsg.Key{kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.EndTxn}
		for spared := 0; spared < 80; spared += 5 {
			started := make(chan *process, 1)
			left := spared
			sprung := proxy.Trap(t.Context(), func(kind kmsg.Key) kafkaproxy.Verdict {
				if !slices.Contains(writes, kind) {
					return kafkaproxy.Skip
				}
				if left > 0 {
					left--
					return kafkaproxy.Skip
				}
				(<-started).kill()
				return kafkaproxy.Deliver
			})
			successor := j.worker("a")
			started <- successor
			successor.springs("it has made enough requests", sprung)
		}
		j.finish(j.worker("a"))
	})
}

func TestFaultWorkersJoinAndLeave(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		// With a long interval, every rebalance and every stop finds transactions open.
		join := func(n int) *process {
			worker := j.worker(fmt.Sprint("w", n), "--commit-interval", "1s")
			worker.copies()
			return worker
		}
		workers := []*process{join(0), join(1)}
		for n := 2; n < 6; n++ {
			workers = append(workers, join(n))
			workers[0].stop()
			workers = workers[1:]
		}

		t.Log("all stop, and one starts again")
		for _, w := range workers {
			w.stop()
		}
		j.finish(join(0))
	})
}

func TestFaultFrozenWorker(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		frozen := j.worker("frozen")
		j.flows(frozen)

		t.Log("alone, it thaws after the group has given it up")
		j.freezeInTransaction(frozen)
		eventually(t, "the group is empty", func() bool {
			group := "migrate." + j.target
			groups, err := j.Admin.DescribeGroups(t.Context(), group)
			return err == nil && groups[group].State == "Empty"
		})
		frozen.signal(syscall.SIGCONT)
		j.flows(frozen)

		t.Log("it thaws after another worker has copied what it holds")
		j.freezeInTransaction(frozen)
		other := j.worker("other")
		j.flows(other)
		mark := frozen.mark()
		frozen.signal(syscall.SIGCONT)
		mark.says("msg=copying")
		j.finish(frozen, other)
	})
}

func TestFaultEveryWorkerDownPastTheTimeout(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		j.mayAbort = true
		timeouts := []string{"--commit-interval", "1s", "--transaction-timeout", "5s"}
		worker := j.worker("a", timeouts...)
		j.flows(worker)

		t.Log("it thaws with a transaction that the broker has aborted")
		j.freezeInTransaction(worker)
		j.settle(j.target)
		worker.signal(syscall.SIGCONT)
		j.flows(worker)

		t.Log("its successor finds one")
		j.killInTransaction(worker)
		j.settle(j.target)
		if seen := j.finish(j.worker("a", timeouts...)); seen.copies == 0 {
			t.Error("no copy was aborted, so the test shows nothing")
		}
	})
}

// One of two workers of the same name is replaced by the other, perhaps while it takes over.
func TestFaultTwoSuccessorsRace(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		j.mayAbort = true
		worker := j.worker("a")
		for range 3 {
			j.flows(worker)
			j.killInTransaction(worker)
			replaced := j.worker("a")
			worker = j.worker("a")
			eventually(t, "one has replaced the other", func() bool { return replaced.ended() || worker.ended() })
			if !replaced.ended() {
				replaced, worker = worker, replaced
			}
			replaced.wait(1)
		}
		j.finish(worker)
	})
}
