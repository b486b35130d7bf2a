package state

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// It is not parallel, as it shortens the limit.
func TestLoadEndsWhenAnOutageLasts(t *testing.T) {
	defer func(limit time.Duration) { retry.Patience = limit }(retry.Patience)
	retry.Patience = 50 * time.Millisecond
	c := testcluster.New(t)
	c.CreateTopic(Topic("job"), 1)
	c.Produce(&kgo.Record{Topic: Topic("job"), Key: []byte("k")})
	c.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: -1})
	if _, err := Load(t.Context(), c.Conn, "job", Options{}); err == nil || !strings.Contains(err.Error(), "read migrate.job.state partition 0") {
		t.Errorf("got %v", err)
	}
}
