package stamp

import "github.com/twmb/franz-go/pkg/kgo"

// Confluent's serializers can name a schema in these headers. A reader prefers
// them to the id in front of the payload, so a stale one would win.
const (
	valueSchemaHeader = "__value_schema_id"
	keySchemaHeader   = "__key_schema_id"
)

// Copy says how a target record was made.
type Copy struct {
	Source  []byte // from Source.Append; the headers keep it
	Rekeyed bool   // the key was written anew
	Replay  bool   // from a dead letter
}

var replayValue = []byte(version)

// AppendHeaders appends the headers of a target record: the source's, with
// their order, repeats and nulls, and then ours. Headers that describe only the
// source record are left out: its schema ids, and an earlier migration's stamps.
func AppendHeaders(dst, source []kgo.RecordHeader, c Copy) []kgo.RecordHeader {
	for _, h := range source {
		switch h.Key {
		case valueSchemaHeader, SourceHeader, ReplayHeader:
			continue
		case keySchemaHeader:
			if c.Rekeyed {
				continue
			}
		}
		dst = append(dst, h)
	}
	dst = append(dst, kgo.RecordHeader{Key: SourceHeader, Value: c.Source})
	if c.Replay {
		dst = append(dst, kgo.RecordHeader{Key: ReplayHeader, Value: replayValue})
	}
	return dst
}
