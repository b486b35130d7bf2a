package route

import (
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/engine/transcode"
)

// MaxRecordBytes bounds a record before compression, whatever its topic allows.
// It is below the 100 MiB that brokers take in one request by default.
const MaxRecordBytes = 96 << 20

// Limit is a topic's size limit. Kafka applies it to a batch after compression,
// so a record that is larger may still fit.
type Limit struct {
	topic *kafka.Topic
	bytes int
}

// LimitOf reads a topic's limit from its settings.
func LimitOf(t *kafka.Topic) Limit {
	return Limit{topic: t, bytes: int(min(t.Configs.MaxMessageBytes(), math.MaxInt32))}
}

// Check returns a *transcode.RecordError if the record is too large for the
// topic, even compressed and in a batch of its own.
func (l *Limit) Check(r *kgo.Record) error {
	size := kafka.Size(r.Key, r.Value, r.Headers)
	switch {
	case l.topic == nil || size <= min(l.bytes, MaxRecordBytes):
		return nil
	case size > MaxRecordBytes:
		return &transcode.RecordError{
			Reason: fmt.Sprintf("the record takes %d bytes, and migrate writes at most %d", size, MaxRecordBytes),
			Remedy: "drop its largest fields",
		}
	}
	plain, compressed := kafka.SizeAlone(l.topic.Configs, r)
	if compressed <= l.bytes {
		return nil
	}
	return &transcode.RecordError{
		Reason: fmt.Sprintf("the record takes %d bytes (%d compressed), and topic %s takes at most %d", plain, compressed, l.topic.Name, l.bytes),
		Remedy: "raise max.message.bytes of topic " + l.topic.Name,
	}
}
