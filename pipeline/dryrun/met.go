package dryrun

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/planner/draft"
)

// How many records of each type and schema are kept for the planner. There is room for only a few large ones.
const (
	mostSamples      = 100
	mostLargeSamples = 4
	largeBytes       = 32 << 10
)

// kept holds the samples of one type and schema.
type kept struct{ small, large earliest[draft.Sample] }

func (k *kept) offer(at Position, sample draft.Sample) {
	among, most := &k.small, mostSamples
	if len(sample.Body) > largeBytes {
		among, most = &k.large, mostLargeSamples
	}
	among.offer(at, most, func() draft.Sample {
		sample.Body = slices.Clone(sample.Body) // or it would keep its batch in memory
		return sample
	})
}

func (k *kept) all() []draft.Sample { return slices.Concat(k.small.items, k.large.items) }

// met gathers the schemas of a sample's keys or values, with a few records of each.
type met struct {
	key   bool
	kinds map[metKind]*kept
	// unframed holds records with no schema id.
	unframed kept
}

type metKind struct {
	id     framing.ID
	record string
}

// meet reads the sample once for both keys and values.
func meet(ctx context.Context, c *connect.Cluster, topic string, options Options) (keys, values *met, err error) {
	s, err := openSample(ctx, c, topic, options)
	if err != nil {
		return nil, nil, err
	}
	keys = &met{key: true, kinds: map[metKind]*kept{}}
	values = &met{kinds: map[metKind]*kept{}}
	_, err = s.read(ctx, func(r *kgo.Record) error {
		return errors.Join(keys.add(ctx, c, r, r.Key), values.add(ctx, c, r, r.Value))
	})
	return keys, values, err
}

func (m *met) add(ctx context.Context, c *connect.Cluster, r *kgo.Record, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	headers := route.AppendHeaders(nil, r.Headers)
	sample, among := draft.Sample{Body: transcode.Body(data, headers, m.key)}, &m.unframed
	if id, framed := transcode.WriterID(data, headers, m.key); framed {
		sample.Schema, err = c.Registry.Lookup(ctx, registry.TopicSubject(r.Topic, m.key), id)
		if errors.Is(err, transcode.ErrNoSuchSchema) {
			return nil // a broken record, or a key that only looks framed
		}
		if err != nil {
			return err
		}
		kind := metKind{id, sample.RecordName()}
		if m.kinds[kind] == nil {
			m.kinds[kind] = &kept{}
		}
		among = m.kinds[kind]
	}
	among.offer(positionOf(r), sample)
	return nil
}

func (m *met) sorted() []metKind {
	return slices.SortedFunc(maps.Keys(m.kinds), func(a, b metKind) int {
		return cmp.Or(compareIDs(a.id, b.id), cmp.Compare(a.record, b.record))
	})
}

// schemas lists one for each type and id, in the order of their ids.
func (m *met) schemas() []*schema.Schema {
	var schemas []*schema.Schema
	for _, kind := range m.sorted() {
		schemas = append(schemas, m.kinds[kind].all()[0].Schema)
	}
	return schemas
}

func (m *met) recordNames() []string {
	var names []string
	for kind := range m.kinds {
		if kind.record != "" {
			names = append(names, kind.record)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *met) samples() []draft.Sample {
	samples := m.unframed.all()
	for _, kind := range m.sorted() {
		samples = append(samples, m.kinds[kind].all()...)
	}
	return samples
}
