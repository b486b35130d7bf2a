package program

import (
	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// fusedCast appends what a scalar rule makes of a span, or declines the value. The Scalar is working memory.
type fusedCast func(dst, span []byte, s *value.Scalar) ([]byte, bool)

// fuse returns nil unless each of the rule's casts has a fused form, and the format knows both ends as counts.
func fuse(counts codec.Flattener, format codec.Format, r *rule) fusedCast {
	steps := make([]*cast.Fused, len(r.Casts))
	for i := range r.Casts {
		steps[i] = r.Casts[i].Fused
		if steps[i] == nil || i > 0 && steps[i].FromText {
			return nil
		}
	}
	encode := counts.CountEncoder(r.To)
	if encode == nil {
		return nil
	}
	if steps[0].FromText && r.From.Kind == model.String {
		decode := format.Decoder(r.From)
		return func(dst, span []byte, s *value.Scalar) ([]byte, bool) {
			if decode(span, s) != nil {
				return dst, false
			}
			n, ok := cast.ParseCount(s.Bytes)
			if n, ok = applyFused(steps, n, ok); !ok {
				return dst, false
			}
			return encode(dst, n)
		}
	}
	decode := counts.CountDecoder(r.From)
	if decode == nil {
		return nil
	}
	return func(dst, span []byte, _ *value.Scalar) ([]byte, bool) {
		n, ok := decode(span)
		if n, ok = applyFused(steps, n, ok); !ok {
			return dst, false
		}
		return encode(dst, n)
	}
}

func applyFused(steps []*cast.Fused, n int64, ok bool) (int64, bool) {
	for i := 0; ok && i < len(steps); i++ {
		n, ok = steps[i].Apply(n)
	}
	return n, ok
}
