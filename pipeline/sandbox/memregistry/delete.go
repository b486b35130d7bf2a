package memregistry

import "slices"

// referrers lists the versions that refer to one.
func (r *Registry) referrers(target *version, withDeleted bool) []*version {
	return r.inContext(anyContext, func(v *version) bool {
		return (withDeleted || !v.deleted) && slices.ContainsFunc(v.references, func(ref reference) bool {
			return ref.Version == target.number && parseSubject(ref.Subject, v.subject.context) == target.subject
		})
	})
}

func (r *Registry) deleteSubject(req request) (any, error) {
	s := r.unalias(req.subject())
	permanent := req.flag("permanent")
	live := r.versions(s, false)
	switch {
	case len(r.subjects[s]) == 0:
		return nil, noSubject(s)
	case permanent && len(live) > 0:
		return nil, refuse(subjectNotSoftDeleted, "Subject '%s' must be soft-deleted before it is deleted for good", s)
	case !permanent && len(live) == 0:
		return nil, refuse(subjectSoftDeleted, "Subject '%s' is soft-deleted; add permanent=true to delete it for good", s)
	}
	doomed := r.versions(s, permanent)
	var numbers []int
	for _, v := range doomed {
		numbers = append(numbers, v.number)
	}
	return numbers, r.delete(s, doomed, permanent)
}

func (r *Registry) deleteVersion(req request) (any, error) {
	s := r.unalias(req.subject())
	permanent := req.flag("permanent")
	number, err := req.version()
	if err != nil {
		return nil, err
	}
	v := r.version(s, number, true)
	switch {
	case len(r.subjects[s]) == 0:
		return nil, noSubject(s)
	case v == nil:
		return nil, noVersion(number)
	case permanent && !v.deleted:
		return nil, refuse(versionNotSoftDeleted, "Version %d of subject '%s' must be soft-deleted before it is deleted for good", v.number, s)
	case !permanent && v.deleted:
		return nil, refuse(versionSoftDeleted, "Version %d of subject '%s' is soft-deleted; add permanent=true to delete it for good", v.number, s)
	}
	return v.number, r.delete(s, []*version{v}, permanent)
}

// delete removes all the given versions of a subject, or none. A subject's settings go with its last version.
func (r *Registry) delete(s subject, doomed []*version, permanent bool) error {
	if err := r.checkWritable(s); err != nil {
		return err
	}
	for _, v := range doomed {
		for _, referrer := range r.referrers(v, permanent) {
			if !slices.Contains(doomed, referrer) {
				return refuse(referenceExists, "Subject '%s' refers to version %d of subject '%s'", referrer.subject, v.number, s)
			}
		}
	}
	if !permanent {
		for _, v := range doomed {
			v.deleted = true
		}
		return nil
	}
	r.subjects[s] = slices.DeleteFunc(r.subjects[s], func(v *version) bool { return slices.Contains(doomed, v) })
	if len(r.subjects[s]) == 0 {
		delete(r.subjects, s)
		delete(r.configs, s)
		delete(r.modes, s)
	}
	return nil
}
