package state

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
)

// It is not parallel, as it shortens the limit.
func TestLoadEndsWhenTheBrokersFallSilent(t *testing.T) {
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 50 * time.Millisecond
	c := testcluster.New(t)
	c.CreateTopic(Topic("job"), 1)
	c.Produce(&kgo.Record{Topic: Topic("job"), Key: []byte("k")})
	c.Kafka.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.Kafka.KeepControl()
		return nil, nil, true
	})
	if _, err := Load(t.Context(), c.Conn, "job", Options{}); err == nil || !strings.Contains(err.Error(), "the brokers sent nothing") {
		t.Errorf("got %v", err)
	}
}
