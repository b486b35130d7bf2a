package transcode

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/plan"
)

// source is what a plan says of the keys, or of the values, that it reads.
type source struct {
	isKey    bool
	sections []*plan.Section // none if the part is copied
	apicurio framing.ApicurioID
	// unframed are the types to try on a key or value that has no schema id, the latest first.
	unframed []*writer
	// anyBytes says that those may start as a framed one does.
	anyBytes bool
}

func (p *Program) newSource(isKey bool, sections []*plan.Section) source {
	from := source{isKey: isKey, sections: sections}
	for _, s := range sections {
		from.apicurio = apicurioSeries(s.File) // the plan's checks make all agree
		from.anyBytes = from.anyBytes || s.ReadsAnyBytes()
		if !s.File.Unframed() {
			continue
		}
		for _, t := range slices.Backward(s.From) {
			from.unframed = append(from.unframed, &writer{t, s, p.prefixes[s]})
		}
	}
	return from
}

func (p *Program) source(key bool) *source {
	if key {
		return &p.keys
	}
	return &p.values
}

func (s *source) isCopied() bool { return len(s.sections) == 0 }

// isUnframed reports whether a key or value is for the types with no schema id. One that has an id in a header
// is not, as it looks just like them, and may have a version that the plan does not list.
func (s *source) isUnframed(data []byte, headers []expression.Header) bool {
	switch {
	case s.unframed == nil:
		return false
	case s.unframed[0].Schema.IsPlain():
		return true
	}
	return (s.anyBytes || !framing.Framed(data)) && header(headers, s.isKey) == nil
}

func (s *source) unframe(data []byte, headers []expression.Header) (frame, error) {
	if s.apicurio != 0 {
		return unframeApicurio(data, headers, s.isKey, s.apicurio)
	}
	return unframe(data, headers, s.isKey)
}
