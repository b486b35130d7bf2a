package memregistry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
)

// levels says in which directions each level needs data to be readable, and whether for all versions or the last.
var levels = map[string]struct{ backward, forward, transitive bool }{
	"NONE":                {},
	"BACKWARD":            {backward: true},
	"FORWARD":             {forward: true},
	"FULL":                {backward: true, forward: true},
	"BACKWARD_TRANSITIVE": {backward: true, transitive: true},
	"FORWARD_TRANSITIVE":  {forward: true, transitive: true},
	"FULL_TRANSITIVE":     {backward: true, forward: true, transitive: true},
}

// objections lists why a schema may not follow the given versions, which come oldest first.
func objections(next content, previous []*version, settings config) []string {
	level := levels[settings.Level]
	policy := codec.Strict
	if strings.EqualFold(settings.Policy, "LENIENT") {
		policy = codec.Lenient
	}
	reasons := []string{}
	for _, old := range slices.Backward(previous) {
		if group := settings.Group; group != "" && old.Metadata.property(group) != next.Metadata.property(group) {
			continue
		}
		if level.backward {
			for _, reason := range conflicts(next.document, old.document, policy) {
				reasons = append(reasons, fmt.Sprintf("the new schema cannot read version %d: %s", old.number, reason))
			}
		}
		if level.forward {
			for _, reason := range conflicts(old.document, next.document, policy) {
				reasons = append(reasons, fmt.Sprintf("version %d cannot read the new schema: %s", old.number, reason))
			}
		}
		if !level.transitive {
			break
		}
	}
	return reasons
}

// conflicts lists why one schema cannot read the data of another.
func conflicts(reader, writer *document, policy codec.Policy) []string {
	if reader.schemaType != writer.schemaType {
		return []string{fmt.Sprintf("the writer is %s, and the reader %s", writer.schemaType, reader.schemaType)}
	}
	if len(writer.parsed.Document.Roots()) == 0 {
		return nil // a .proto file that has only enums
	}
	written, err := writer.parsed.Codec()
	if err != nil {
		return []string{err.Error()}
	}
	read, err := reader.parsed.Codec()
	if err != nil {
		return []string{err.Error()}
	}
	var reasons []string
	for _, c := range read.Conflicts(written, policy) {
		reasons = append(reasons, fmt.Sprintf("%s: %s", c.Path, c.Message))
	}
	return reasons
}

// testCompatibility takes the schema as it is given: unlike a registration, it inherits no metadata.
func (r *Registry) testCompatibility(req request) (any, error) {
	s := r.unalias(req.subject())
	var given entity
	if err := req.decode(&given); err != nil {
		return nil, err
	}
	previous := r.versions(s, false)
	if req.PathValue("version") != "" {
		number, err := req.version()
		if err != nil {
			return nil, err
		}
		if v := r.version(s, number, false); v != nil {
			previous = []*version{v}
		} else if number != latest {
			return nil, noVersion(number)
		}
	}
	settings := r.configOf(s)
	var reasons []string
	d, err := r.parse(s, given, settings.normalizes(req), false)
	switch {
	case err == nil:
		reasons = objections(content{d, given.contract}, previous, settings)
	case req.flag("verbose"):
		reasons = []string{err.Error()}
	default:
		return nil, err
	}
	answer := map[string]any{"is_compatible": len(reasons) == 0}
	if req.flag("verbose") {
		answer["messages"] = reasons
	}
	return answer, nil
}
