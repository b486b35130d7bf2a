package memregistry

import (
	"cmp"
	"slices"
	"strings"
)

const (
	readWrite        = "READWRITE"
	readOnly         = "READONLY"
	readOnlyOverride = "READONLY_OVERRIDE"
	importing        = "IMPORT"
)

type modeEntity struct {
	Mode string `json:"mode"`
}

func (r *Registry) modeOf(s subject) string {
	mode, _ := inScope(r.modes, s)
	return cmp.Or(mode, readWrite)
}

func (r *Registry) checkWritable(s subject) error {
	if mode := r.modeOf(s); mode == readOnly || mode == readOnlyOverride {
		return refuse(notPermitted, "Subject %s is in read-only mode", s)
	}
	return nil
}

func (r *Registry) getMode(req request) (any, error) {
	s := req.subject()
	if req.flag("defaultToGlobal") {
		return modeEntity{r.modeOf(s)}, nil
	}
	mode, ok := r.modes[s]
	if !ok && !alwaysSet(s) {
		return nil, refuse(modeNotFound, "Subject '%s' has no mode of its own", s)
	}
	return modeEntity{cmp.Or(mode, readWrite)}, nil
}

func (r *Registry) putMode(req request) (any, error) {
	var update modeEntity
	if err := req.decode(&update); err != nil {
		return nil, err
	}
	s := req.subject()
	mode := strings.ToUpper(update.Mode)
	if known := []string{readWrite, readOnly, readOnlyOverride, importing}; !slices.Contains(known, mode) {
		return nil, refuse(invalidMode, "The mode %q is none of %v", update.Mode, known)
	}
	if mode == importing && r.modeOf(s) != importing && !req.flag("force") {
		live := r.inContext(s.context, func(v *version) bool { return !v.deleted && (s.name == "" || v.subject == s) })
		if len(live) > 0 {
			return nil, refuse(notPermitted, "Cannot import, as subject %s has versions; add force=true", live[0].subject)
		}
	}
	r.modes[s] = mode
	return update, nil
}

func (r *Registry) deleteMode(req request) (any, error) {
	s := req.subject()
	old, ok := r.modes[s]
	if !ok {
		return nil, noSubject(s)
	}
	delete(r.modes, s)
	return modeEntity{old}, nil
}
