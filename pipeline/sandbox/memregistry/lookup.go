package memregistry

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
)

// find returns the newest version of a subject that has this very content, or nil.
func (r *Registry) find(s subject, wanted content, withDeleted bool) *version {
	for _, v := range slices.Backward(r.versions(s, withDeleted)) {
		if v.identity == wanted.identity && slices.Equal(v.references, wanted.references) && wanted.finds(v) {
			return v
		}
	}
	return nil
}

// lookUp finds the version that holds a schema. It may be in another context, which only the answer's subject tells.
func (r *Registry) lookUp(req request) (any, error) {
	s := r.unalias(req.subject())
	given, err := decodeSchema(req)
	if err != nil {
		return nil, err
	}
	withDeleted := req.flag("deleted")
	normalize := r.configOf(s).normalizes(req)
	for _, candidate := range r.searchOrder(s) {
		d, err := r.parse(candidate, given, normalize, true)
		if err != nil && candidate == s {
			return nil, err
		}
		if err != nil {
			continue // that context lacks the references
		}
		v := r.find(candidate, content{d, given.contract}, withDeleted)
		if previous := r.version(candidate, latest, false); v == nil && previous != nil {
			v = r.find(candidate, content{d, given.inherit(previous, r.configOf(candidate))}, withDeleted)
		}
		if v != nil {
			return v.entity(req)
		}
	}
	if len(r.versions(s, withDeleted)) == 0 {
		return nil, noSubject(s)
	}
	return nil, refuse(schemaNotFound, "Schema not found")
}

// byID finds a version, deleted or not, of the id in the path. With subject=S, it prefers an S that has the id,
// in any context if S names none, and only then takes the default context's schema of that id.
func (r *Registry) byID(req request) (*version, error) {
	id, err := strconv.ParseInt(req.PathValue("id"), 10, 32)
	if err != nil {
		return nil, refuse(http.StatusNotFound, "HTTP 404 Not Found")
	}
	hasID := func(v *version) bool { return v.id == int(id) }
	s := r.unalias(parseSubject(req.query.Get("subject"), req.context))
	for _, candidate := range r.searchOrder(s) {
		for _, v := range slices.Backward(r.subjects[candidate]) {
			if hasID(v) {
				return v, nil
			}
		}
	}
	// A subject that names its context must itself have the id.
	if s.name == "" || s.context == defaultContext {
		if found := r.inContext(s.context, hasID); len(found) > 0 {
			return found[0], nil
		}
	}
	return nil, refuse(schemaNotFound, "Schema %d not found", id)
}

func (r *Registry) getByID(req request) (any, error) {
	v, err := r.byID(req)
	if err != nil {
		return nil, err
	}
	answer, err := v.entity(req)
	answer.ID = 0
	if !req.query.Has("subject") && req.context == defaultContext {
		answer.Subject = ""
		answer.Version = 0
	}
	return answer, err
}

// withGUID lists the versions that have the GUID in the path, those of the default context first.
func (r *Registry) withGUID(req request) ([]*version, error) {
	guid := req.PathValue("guid")
	found := r.inContext(anyContext, func(v *version) bool { return v.guid == guid })
	if len(found) == 0 {
		return nil, refuse(schemaNotFound, "Schema %s not found", guid)
	}
	slices.SortStableFunc(found, func(a, b *version) int { return cmp.Compare(a.subject.context, b.subject.context) })
	return found, nil
}

func (r *Registry) getByGUID(req request) (any, error) {
	found, err := r.withGUID(req)
	if err != nil {
		return nil, err
	}
	answer, err := found[0].entity(req)
	answer.ID = 0
	answer.Subject = ""
	answer.Version = 0
	return answer, err
}

// byNumber finds the version in the path. Like lookUp, it goes on to the other contexts.
func (r *Registry) byNumber(req request, withDeleted bool) (*version, error) {
	s := r.unalias(req.subject())
	number, err := req.version()
	if err != nil {
		return nil, err
	}
	for _, candidate := range r.searchOrder(s) {
		if v := r.version(candidate, number, withDeleted); v != nil {
			return v, nil
		}
	}
	if len(r.versions(s, withDeleted)) == 0 {
		return nil, noSubject(s)
	}
	return nil, noVersion(number)
}

func (r *Registry) getVersion(req request) (any, error) {
	v, err := r.byNumber(req, req.flag("deleted"))
	if err != nil {
		return nil, err
	}
	return v.entity(req)
}

// getByMetadata finds the newest version that has each key=K&value=V among its properties.
func (r *Registry) getByMetadata(req request) (any, error) {
	s := r.unalias(req.subject())
	versions := r.versions(s, req.flag("deleted"))
	if len(versions) == 0 {
		return nil, noSubject(s)
	}
	for _, v := range slices.Backward(versions) {
		has := func(key, value string) bool { return v.Metadata.property(key) == value }
		if v.Metadata != nil && slices.EqualFunc(req.query["key"], req.query["value"], has) {
			return v.entity(req)
		}
	}
	return nil, refuse(schemaNotFound, "Schema not found")
}
