// Package route turns a source record into its target record. It is the only
// place that does, so that a run, a dry run, a replay and a verification cannot differ.
package route

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/plan"
)

// Rules are all that decides a target record, besides its source record.
type Rules struct {
	Plan    *plan.Plan
	Program *transcode.Program // of Plan
	Job     stamp.JobID
	// Routing is the job's, from its state or from NewRouting.
	Routing *state.Routing
	// Compacted says that the target is, as the Program's binding must too.
	Compacted bool
	// Limit is the target's, from LimitOf. The zero Limit lets every size pass.
	Limit Limit
	// Replay marks the copies as those of dead letters.
	Replay bool
}

// Router applies Rules. Each goroutine needs its own.
type Router struct {
	rules   Rules
	runner  *transcode.Runner
	place   placer
	rekeys  bool
	input   transcode.Record
	bytes   arena[byte]
	headers arena[kgo.RecordHeader]
}

// New returns a Router.
func New(rules Rules) *Router {
	return &Router{
		rules: rules, runner: rules.Program.NewRunner(),
		place: newPlacer(rules.Routing), rekeys: rules.Plan.Rekeys(),
		bytes: arena[byte]{chunk: 64 << 10}, headers: arena[kgo.RecordHeader]{chunk: 1 << 10},
	}
}

// Verdict is what became of a record that did not fail.
type Verdict struct {
	// Filtered means that nothing is to be written: the record is outside
	// since and until, or the plan's `where` is false.
	Filtered bool
	// Writer names the schema of the source value, if that was read.
	Writer framing.ID
	// Version names the plan's schema file that read a value with no schema id.
	Version string
}

// Route makes the target record of src in dst, which may be src itself: then the
// bytes of its value may be overwritten, so no other record may share them. It sets
// topic, partition, key, value, headers and timestamp. The bytes are never
// reused, though some are shared with src. If the record is filtered or fails,
// neither src nor dst is changed. src must not be a control record.
//
// The errors are those of transcode.Runner.Apply. A record that the target would
// reject, for its size or for a null key, is a *transcode.RecordError too.
func (r *Router) Route(ctx context.Context, src, dst *kgo.Record) (Verdict, error) {
	if !r.InWindow(src.Timestamp) {
		return Verdict{Filtered: true}, nil
	}
	result, err := r.runner.Apply(ctx, r.load(src))
	verdict := Verdict{Filtered: result.Filtered, Writer: result.Writer, Version: result.Version}
	if err != nil || result.Filtered {
		return verdict, err
	}
	key := src.Key
	if r.rekeys {
		key = r.keep(result.Key)
	}
	if key == nil && r.rules.Compacted {
		return verdict, &transcode.RecordError{
			Reason: "the key is null, and the target is compacted",
			Remedy: "use a target that is not compacted",
		}
	}
	value, headers := result.Value, r.stamp(src)
	if err := r.rules.Limit.Check(key, value, headers); err != nil {
		return verdict, err
	}
	if dst == src && value != nil && len(value) <= len(src.Value) {
		// The old value is in the processor's cache, and nothing needs it now.
		value = src.Value[:copy(src.Value, value)]
	} else {
		value = r.keep(value)
	}
	dst.Topic, dst.Partition = r.rules.Plan.Target.Topic, r.place(key, src.Partition)
	dst.Key, dst.Value, dst.Headers, dst.Timestamp = key, value, headers, src.Timestamp
	return verdict, nil
}

// Key returns the key that a record has or would have in the target, or nil if it
// has none or the plan cannot make it. The bytes are valid until the next call.
func (r *Router) Key(ctx context.Context, src *kgo.Record) ([]byte, error) {
	if !r.rekeys {
		return src.Key, nil
	}
	in := r.load(src)
	// As a tombstone, a record whose value fails still gives its key.
	for _, in.Value = range [][]byte{src.Value, nil} {
		result, err := r.runner.Apply(ctx, in)
		_, bad := errors.AsType[*transcode.RecordError](err)
		_, unplanned := errors.AsType[*transcode.UnplannedSchemaError](err)
		if !bad && !unplanned && !result.Filtered {
			return result.Key, err
		}
	}
	return nil, nil
}

// InWindow reports whether a timestamp is within the plan's since and until.
func (r *Router) InWindow(t time.Time) bool {
	source := &r.rules.Plan.Source
	return (source.Since.IsZero() || !t.Before(source.Since)) && (source.Until.IsZero() || t.Before(source.Until))
}

func (r *Router) load(src *kgo.Record) *transcode.Record {
	in := &r.input
	in.Key, in.Value, in.Timestamp = src.Key, src.Value, src.Timestamp
	in.Partition, in.Offset = src.Partition, src.Offset
	in.Headers = AppendHeaders(in.Headers[:0], src.Headers)
	return in
}

// AppendHeaders appends a record's headers in the form that package transform takes.
func AppendHeaders(dst []expression.Header, headers []kgo.RecordHeader) []expression.Header {
	for _, h := range headers {
		dst = append(dst, expression.Header(h))
	}
	return dst
}

// keep copies bytes that the runner will reuse. Null stays null, and empty stays empty.
func (r *Router) keep(b []byte) []byte {
	if b == nil {
		return nil
	}
	return r.bytes.commit(append(r.bytes.reserve(len(b)), b...))
}

func (r *Router) stamp(src *kgo.Record) []kgo.RecordHeader {
	source := stamp.Source{Job: r.rules.Job, Partition: src.Partition, Offset: src.Offset}
	how := stamp.Copy{
		Source:  r.bytes.commit(source.Append(r.bytes.reserve(stamp.MaxSize))),
		Rekeyed: r.rekeys,
		Replay:  r.rules.Replay,
	}
	room := r.headers.reserve(len(src.Headers) + stamp.MaxAdded)
	return r.headers.commit(stamp.AppendHeaders(room, src.Headers, how))
}
