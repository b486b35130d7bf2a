package memregistry

import "slices"

// listed reports whether a listing shows something, by the request's deleted and deletedOnly.
func listed(req request, deleted bool) bool {
	if req.flag("deletedOnly") {
		return deleted
	}
	return !deleted || req.flag("deleted")
}

// listSubjects covers all contexts, unless a prefix or the URL confines it to one.
func (r *Registry) listSubjects(req request) (any, error) {
	prefix := parseSubject(req.query.Get("subjectPrefix"), req.context)
	if !req.query.Has("subjectPrefix") && req.context == defaultContext {
		prefix.context = anyContext
	}
	names := []string{}
	for _, s := range r.withPrefix(prefix) {
		if listed(req, r.version(s, latest, false) == nil) {
			names = append(names, s.String())
		}
	}
	return names, nil
}

func (r *Registry) listVersions(req request) (any, error) {
	s := r.unalias(req.subject())
	versions := r.versions(s, req.flag("deleted") || req.flag("deletedOnly"))
	if len(versions) == 0 {
		return nil, noSubject(s)
	}
	numbers := []int{}
	for _, v := range versions {
		if listed(req, v.deleted) {
			numbers = append(numbers, v.number)
		}
	}
	return numbers, nil
}

func (r *Registry) listSchemas(req request) (any, error) {
	schemas := []entity{}
	for _, s := range r.withPrefix(parseSubject(req.query.Get("subjectPrefix"), req.context)) {
		versions := r.versions(s, req.flag("deleted"))
		if req.flag("latestOnly") && len(versions) > 0 {
			versions = versions[len(versions)-1:]
		}
		for _, v := range versions {
			e, err := v.entity(req)
			if err != nil {
				return nil, err
			}
			schemas = append(schemas, e)
		}
	}
	return schemas, nil
}

type subjectVersion struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// usesOfID lists the subjects that have the id in the path, each with its last version that has.
func (r *Registry) usesOfID(req request) ([]subjectVersion, error) {
	found, err := r.byID(req)
	if err != nil {
		return nil, err
	}
	uses := []subjectVersion{}
	versions := r.inContext(found.subject.context, func(v *version) bool { return v.id == found.id })
	for i, v := range versions {
		isLast := i == len(versions)-1 || versions[i+1].subject != v.subject
		if isLast && listed(req, v.deleted) {
			uses = append(uses, subjectVersion{v.subject.String(), v.number})
		}
	}
	return uses, nil
}

func (r *Registry) listVersionsOfID(req request) (any, error) {
	return r.usesOfID(req)
}

func (r *Registry) listSubjectsOfID(req request) (any, error) {
	uses, err := r.usesOfID(req)
	names := []string{}
	for _, use := range uses {
		names = append(names, use.Subject)
	}
	return names, err
}

func (r *Registry) listIDsOfGUID(req request) (any, error) {
	type contextID struct {
		Context string `json:"context"`
		ID      int    `json:"id"`
	}
	found, err := r.withGUID(req)
	var ids []contextID
	for _, v := range found {
		ids = append(ids, contextID{v.subject.context, v.id})
	}
	return slices.Compact(ids), err
}

// listReferrers lists the ids of the schemas that refer to a version.
func (r *Registry) listReferrers(req request) (any, error) {
	target, err := r.byNumber(req, true)
	if err != nil {
		return nil, err
	}
	ids := []int{}
	for _, v := range r.referrers(target, false) {
		ids = append(ids, v.id)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
