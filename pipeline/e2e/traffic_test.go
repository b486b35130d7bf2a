//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// traffic writes to a job's source until it is stopped, in transactions of which a quarter are aborted.
// Some records are tombstones, some are for the plan to filter, and some fail.
type traffic struct {
	job      *liveJob
	schemaID atomic.Int64
	random   *rand.Rand
	written  int
	// transactions counts those that have ended.
	transactions atomic.Int64
	// stop returns when no transaction is open.
	stop func()
}

func (j *liveJob) startTraffic() *traffic {
	w := &traffic{job: j, random: rand.New(rand.NewPCG(3, 4))}
	w.useSchema(copyOld)
	var stopping atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !w.write(&stopping) && j.t.Context().Err() == nil {
			time.Sleep(200 * time.Millisecond) // the brokers are away
		}
	})
	w.stop = func() {
		stopping.Store(true)
		running.Wait()
	}
	j.t.Cleanup(w.stop)
	return w
}

// useSchema writes later records under the id of a schema, whose fields must be those of copyOld.
func (w *traffic) useSchema(text string) {
	w.schemaID.Store(int64(w.job.register(w.job.source+"-value", text)))
}

// write uses one client until it fails. It reports whether it ended a transaction after the request to stop.
func (w *traffic) write(stopping *atomic.Bool) bool {
	client, err := kgo.NewClient(kgo.SeedBrokers(w.job.sourceDirect...), kgo.WithContext(w.job.t.Context()),
		kgo.TransactionalID(w.job.name("traffic")), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return false
	}
	defer client.Close()
	for w.transact(client) == nil {
		w.transactions.Add(1)
		if stopping.Load() {
			return true
		}
		time.Sleep(50 * time.Millisecond) // the pace
	}
	return false
}

func (w *traffic) transact(client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(w.job.t.Context(), 15*time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)() // a write in flight does not heed its context
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	records := make([]*kgo.Record, 1+w.random.IntN(80))
	for i := range records {
		var err error
		if records[i], err = w.next(); err != nil {
			return err
		}
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	return client.EndTransaction(ctx, w.random.IntN(4) > 0)
}

func (w *traffic) next() (r *kgo.Record, err error) {
	w.written++
	r = &kgo.Record{
		Topic: w.job.source, Partition: w.random.Int32N(livePartitions), Key: w.job.key(w.random.IntN(500)),
		Timestamp: time.Now().Add(-time.Duration(w.random.IntN(3600)) * time.Second),
		Headers:   []kgo.RecordHeader{{Key: "n", Value: fmt.Append(nil, w.written)}, {Key: "n"}},
	}
	order := oldOrder{Quantity: w.random.IntN(20), Customer: fmt.Sprint(w.written)}
	switch w.random.IntN(25) {
	case 0:
		return r, nil
	case 1:
		order.Customer = "n/a"
	}
	r.Value, err = frame(int(w.schemaID.Load()), oldOrderSchema, order)
	return r, err
}

// order makes a source record, for tests that write their own.
func (j *liveJob) order(n int, customer string) *kgo.Record {
	value, err := frame(int(j.traffic.schemaID.Load()), oldOrderSchema, oldOrder{Quantity: 1 + n, Customer: customer})
	must(j.t, err)
	return &kgo.Record{Topic: j.source, Partition: int32(n % livePartitions), Key: j.key(n), Value: value}
}

type oldOrder struct {
	Quantity int    `avro:"quantity"`
	Customer string `avro:"customer"`
}

type newOrder struct {
	Customer  int64 `avro:"customer"`
	ItemCount int64 `avro:"item_count"`
}

var oldOrderSchema, newOrderSchema = avro.MustParse(copyOld), avro.MustParse(copyNew)

const framePrefix = 5

func frame(id int, schema avro.Schema, value any) ([]byte, error) {
	prefix, err := new(sr.ConfluentHeader).AppendEncode(nil, id, nil)
	if err != nil {
		return nil, err
	}
	payload, err := avro.Marshal(schema, value)
	return append(prefix, payload...), err
}
