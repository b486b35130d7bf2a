package dryrun

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
)

func TestNoRecordIsVisitedAfterAFailure(t *testing.T) {
	const partitions = 8
	c := testcluster.New(t)
	c.CreateTopic("orders", partitions)
	for p := range int32(partitions) {
		c.Produce(&kgo.Record{Topic: "orders", Partition: p})
	}
	s, err := openSample(t.Context(), c.Conn, "orders", Options{Sample: All})
	if err != nil {
		t.Fatal(err)
	}
	outage, visits := errors.New("outage"), 0
	_, err = s.read(t.Context(), func(*kgo.Record) error {
		visits++
		c.ReadCommitted("orders") // a slow look-up, during which the other readers line up
		return outage
	})
	if !errors.Is(err, outage) || visits != 1 {
		t.Errorf("%d visits, then %v", visits, err)
	}
}
