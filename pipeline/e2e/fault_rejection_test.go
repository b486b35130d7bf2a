//go:build e2e

package e2e

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The broker rejects a whole batch, and a client may have later ones on their way by then.
func TestFaultRecordTooLargeInMidStream(t *testing.T) {
	bothPlacements(t, func(t *testing.T, p placement) {
		const limit = 50_000
		j := sharedEnv(t).newLiveJob(p)
		j.largestHeader = limit
		noise := rand.NewChaCha8([32]byte{})
		burst := func() {
			var records []*kgo.Record
			for n := range 20_000 {
				r := j.order(n, strconv.Itoa(n))
				if n%5000 == 2500 || n == 2500+livePartitions { // two are neighbours in their partition
					r.Headers = []kgo.RecordHeader{{Key: "noise", Value: make([]byte, 2*limit)}}
					_, _ = noise.Read(r.Headers[0].Value) // never fails, and does not compress
				}
				records = append(records, r)
			}
			j.from.Produce(records...)
		}
		worker := j.worker("a")
		j.flows(worker)

		t.Log("only the broker's answer tells the worker of the limit")
		j.configure(j.target, "max.message.bytes", new(strconv.Itoa(limit)))
		burst()
		j.flows(worker)

		t.Log("its successor knows the limit from the start")
		j.killInTransaction(worker)
		burst()
		j.finish(j.worker("a"))
	})
}
