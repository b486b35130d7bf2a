package draft

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/model/value"
)

// Sample is a real key or value. It tells which message of a schema is in use,
// and lets the planner guess such things as a time's unit.
type Sample struct {
	Schema *schema.Schema
	Body   []byte // what follows the schema id
}

// Unframed returns the sample for a record with no framing, read as the schema's chosen root.
func Unframed(s *schema.Schema, data []byte) Sample {
	root, err := s.Codec()
	if err != nil {
		return Sample{Schema: s, Body: data}
	}
	if s.Format.Info().SelfDelimiting {
		data = framing.TrimByteOrderMark(data)
	}
	return Sample{Schema: s, Body: slices.Concat(root.Selector(), data)}
}

// IsWhole reports whether the schema reads the sample to its end, and declares all that it holds. It reuses the tree.
func (s Sample) IsWhole(tree *codec.Tree) bool {
	name, payload, ok := s.open()
	root, err := s.Schema.CodecOf(name)
	if !ok || err != nil {
		return false
	}
	tree.Reset(payload)
	_, err = root.Read(tree)
	// Protobuf takes much for unknown fields that is not Protobuf at all.
	return err == nil && (tree.Undeclared == 0 || s.Schema.Format.Info().SelfDelimiting)
}

// open returns the name of the sample's root and its payload.
func (s Sample) open() (root string, payload []byte, ok bool) {
	i, n, err := s.Schema.Document.Select(s.Body)
	if err != nil {
		return "", nil, false
	}
	return s.Schema.Document.Roots()[i], s.Body[n:], true
}

// RecordName is the full name of the sample's record type, or empty.
func (s Sample) RecordName() string {
	name, _, ok := s.open()
	if root, err := s.Schema.Document.Root(name); ok && err == nil {
		return root.Type().Name
	}
	return ""
}

func sampledRoots(samples []Sample) []string {
	var names []string
	for _, s := range samples {
		if name, _, ok := s.open(); ok && name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sampler returns the function that gives the planner the values at a path of a source version.
func sampler(versions []version, samples []Sample) func(int, string) []any {
	records := make([][]any, len(versions))
	fingerprints := map[*schema.Schema]string{}
	for _, s := range samples {
		if fingerprints[s.Schema] == "" {
			fingerprints[s.Schema] = s.Schema.Fingerprint()
		}
		root, payload, ok := s.open()
		i := slices.IndexFunc(versions, version{fingerprint: fingerprints[s.Schema], rootName: root}.is)
		if !ok || i < 0 {
			continue
		}
		// A broken record is for the dry run to report.
		if record, err := datum.Decode(versions[i].Format, versions[i].root, payload); err == nil {
			records[i] = append(records[i], record)
		}
	}
	return func(i int, text string) []any {
		path, err := fieldpath.Parse(text)
		if err != nil || path.Anchor != "" {
			return nil
		}
		values := records[i]
		for _, segment := range path.Segments {
			values = descend(values, segment)
		}
		return values
	}
}

// descend returns what the values hold at a segment, without nulls.
func descend(values []any, segment fieldpath.Segment) []any {
	var inner []any
	for _, v := range values {
		switch v := v.(type) {
		case value.Record:
			if member, ok := v.Get(segment.Name); ok {
				inner = append(inner, member)
			}
		case value.Branch:
			if v.Name == segment.Name {
				inner = append(inner, v.Value)
			}
		case []any:
			inner = append(inner, v...)
		case value.Map:
			for _, entry := range v {
				if segment.Kind == fieldpath.MapKey {
					inner = append(inner, entry.Key)
				} else {
					inner = append(inner, entry.Value)
				}
			}
		}
	}
	return slices.DeleteFunc(inner, func(v any) bool { return v == nil })
}
