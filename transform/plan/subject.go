package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/format/codec"
)

// Subject names the registry subject of a section's target schema. It is empty if that is not registered.
func (p *Plan) Subject(s *Section) string { return p.subjectOf(s, s.To.RecordName()) }

// RecordName is what the subject name strategies of Confluent's serializers call the type.
func (t *Type) RecordName() string {
	if namer, ok := t.Codec.(codec.RecordNamer); ok {
		return cmp.Or(namer.RecordName(), t.Model().Name)
	}
	return t.Model().Name
}

func (p *Plan) subjectOf(s *Section, recordName string) string {
	target := p.File.Target
	switch {
	case !s.File.Registered():
		return ""
	case s == p.Key:
		return target.Topic + "-key"
	case target.Subject != "":
		return target.Subject
	case target.SubjectStrategy == "record":
		return recordName
	case target.SubjectStrategy == "topic_record":
		return target.Topic + "-" + recordName
	}
	return target.Topic + "-value"
}

func (p *Plan) checkSubjects() {
	target := p.File.Target
	byName := target.Subject == "" && target.SubjectStrategy != "" && target.SubjectStrategy != "topic"
	registered := slices.DeleteFunc(slices.Clone(p.Values), func(s *Section) bool { return !s.File.Registered() })
	for _, s := range registered {
		first := registered[0]
		switch {
		case byName && s.To.RecordName() == "":
			p.fail(s.File.To.Pos, "bad-subject", fmt.Sprintf("%s has no record name to make a subject of", s.To.Name),
				"give the schema a name or title, or set `target.subject`")
		case target.Subject == "" && target.SubjectStrategy == "" && s.To.Schema.Fingerprint() != first.To.Schema.Fingerprint():
			p.fail(s.File.To.Pos, "bad-subject", fmt.Sprintf("%s and %s would be versions of one subject, %s", first.To.Name, s.To.Name, p.Subject(s)),
				"set `target.subject_strategy` to topic_record or record, as the topic's producers will; or to topic, if that is meant")
		}
	}
}
