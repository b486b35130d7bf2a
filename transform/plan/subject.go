package plan

import "fmt"

// Subject names the registry subject of a section's target schema.
func (p *Plan) Subject(s *Section) string {
	target := p.File.Target
	switch {
	case s == p.Key:
		return target.Topic + "-key"
	case target.Subject != "":
		return target.Subject
	case target.SubjectStrategy == "record":
		return s.To.Model().Name
	case target.SubjectStrategy == "topic_record":
		return target.Topic + "-" + s.To.Model().Name
	}
	return target.Topic + "-value"
}

func (p *Plan) checkSubjects() {
	target := p.File.Target
	byName := target.Subject == "" && target.SubjectStrategy != "" && target.SubjectStrategy != "topic"
	first := p.Values[0]
	for _, s := range p.Values {
		switch {
		case byName && s.To.Model().Name == "":
			p.fail(s.File.To.Pos, "bad-subject", fmt.Sprintf("%s has no record name to make a subject of", s.To.Name),
				"give the schema a name or title, or set `target.subject`")
		case target.Subject == "" && target.SubjectStrategy == "" && s.To.Schema.Fingerprint() != first.To.Schema.Fingerprint():
			p.fail(s.File.To.Pos, "bad-subject", fmt.Sprintf("%s and %s would be versions of one subject, %s", first.To.Name, s.To.Name, p.Subject(s)),
				"set `target.subject_strategy` to topic_record or record, as the topic's producers will; or to topic, if that is meant")
		}
	}
}
