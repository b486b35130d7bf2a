package memregistry

import (
	"slices"
	"strings"
)

// register answers with the version that holds a schema, which it first adds if the subject has none.
func (r *Registry) register(req request) (any, error) {
	s := r.unalias(req.subject())
	if !s.canHoldSchemas() {
		return nil, refuse(invalidSubject, "The subject %q is not a valid name", s)
	}
	given, err := decodeSchema(req)
	if err != nil {
		return nil, err
	}
	settings := r.configOf(s)
	previous := r.version(s, latest, false)
	// A request with no text changes only the contract.
	if strings.TrimSpace(given.Schema) == "" && previous != nil {
		given.Schema = previous.text
		given.Type = previous.schemaType
		given.References = previous.references
		given.contract = given.inherit(previous, config{})
	}
	d, err := r.parse(s, given, settings.normalizes(req), false)
	if err != nil {
		return nil, err
	}

	// A schema that is there as it was sent is found before anything is inherited, and in any mode.
	// So an old version that has no rules can still be "registered" after a newer one has got some.
	next := content{d, given.contract}
	v := r.find(s, next, false)
	asAsked := v != nil && (given.ID <= 0 || given.ID == v.id) &&
		(given.Version == 0 || (given.Version == latest && v == previous) || (given.Version == v.number && given.ID == v.id))
	if !asAsked || settings.addsToContracts() {
		if v, err = r.add(s, next, given.ID, given.Version); err != nil {
			return nil, err
		}
	}
	answer, err := v.entity(req)
	answer.Subject = ""
	return answer, err
}

func decodeSchema(req request) (entity, error) {
	var given entity
	if err := req.decode(&given); err != nil {
		return given, err
	}
	return given, given.RuleSet.complete()
}

// add makes a new version, unless the subject has one that is equal once the contract is inherited.
// The id and the number are those that the request asks for, if they are positive.
func (r *Registry) add(s subject, next content, id, number int) (*version, error) {
	if err := r.checkWritable(s); err != nil {
		return nil, err
	}
	imported := r.modeOf(s) == importing
	if imported && id <= 0 {
		return nil, refuse(notPermitted, "Subject %s is not in read-write mode", s)
	}
	if !imported && id > 0 {
		return nil, refuse(notPermitted, "Subject %s is not in import mode", s)
	}

	v := &version{content: next, subject: s, number: 1, id: id}
	if all := r.subjects[s]; len(all) > 0 {
		v.number = all[len(all)-1].number + 1
	}
	settings := r.configOf(s)
	if !imported {
		v.contract = v.inherit(r.version(s, latest, false), settings)
		if number != 0 || v.Metadata.property(versionProperty) != "" {
			v.Metadata = v.Metadata.withVersion(v.number)
		}
	}
	if equal := r.find(s, v.content, false); equal != nil && number == 0 && (!imported || equal.id == id) {
		return equal, nil
	}
	if imported && number > 0 {
		v.number = number
	}
	if number > 0 && number != v.number {
		return nil, refuse(invalidSchema, "The version asked for is %d, and the subject's next is %d", number, v.number)
	}
	if !imported {
		if reasons := objections(v.content, r.versions(s, false), settings); len(reasons) > 0 {
			return nil, refuse(incompatibleSchema, "The schema is incompatible with an earlier one of subject \"%s\" at the level %s: %s",
				s, settings.Level, strings.Join(reasons, "; "))
		}
	}
	v.guid = v.content.guid()
	if err := r.assignID(v); err != nil {
		return nil, err
	}
	r.store(v)
	return v, nil
}

// assignID gives a version the id that its content has in its context, or a new one. Each context counts from 1.
func (r *Registry) assignID(v *version) error {
	context := v.subject.context
	if v.id > 0 {
		taken := r.inContext(context, func(other *version) bool { return other.id == v.id && other.guid != v.guid })
		if len(taken) > 0 {
			return refuse(notPermitted, "The id %d belongs to another schema, of subject %s", v.id, taken[0].subject)
		}
	} else if equal := r.inContext(context, func(other *version) bool { return other.guid == v.guid }); len(equal) > 0 {
		v.id = equal[0].id
	} else {
		v.id = r.lastIDs[context] + 1
	}
	r.lastIDs[context] = max(r.lastIDs[context], v.id)
	return nil
}

// store adds a version. It replaces an earlier one of the same id that is soft-deleted, unless something refers to that.
func (r *Registry) store(v *version) {
	kept := slices.DeleteFunc(r.versions(v.subject, true), func(old *version) bool {
		revived := old.deleted && old.id == v.id && old.number < v.number && len(r.referrers(old, true)) == 0
		return revived || old.number == v.number
	})
	kept = append(kept, v)
	slices.SortFunc(kept, func(a, b *version) int { return a.number - b.number })
	r.subjects[v.subject] = kept
}
