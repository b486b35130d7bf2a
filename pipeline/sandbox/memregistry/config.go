package memregistry

import (
	"cmp"
	"encoding/json"
	"strings"
)

const defaultLevel = "BACKWARD"

// config is the settings of a subject or a context.
type config struct {
	Alias            string    `json:"alias,omitempty"`
	AliasForDEKs     string    `json:"aliasForDeks,omitempty"`
	Normalize        *bool     `json:"normalize,omitempty"`
	Level            string    `json:"compatibilityLevel,omitempty"`
	Policy           string    `json:"compatibilityPolicy,omitempty"`
	Group            string    `json:"compatibilityGroup,omitempty"`
	DefaultMetadata  *metadata `json:"defaultMetadata,omitempty"`
	OverrideMetadata *metadata `json:"overrideMetadata,omitempty"`
	DefaultRuleSet   *ruleSet  `json:"defaultRuleSet,omitempty"`
	OverrideRuleSet  *ruleSet  `json:"overrideRuleSet,omitempty"`
}

func (c config) addsToContracts() bool {
	return c.DefaultMetadata != nil || c.OverrideMetadata != nil || c.DefaultRuleSet != nil || c.OverrideRuleSet != nil
}

// normalizes reports whether a request's schema is to be normalized.
func (c config) normalizes(req request) bool {
	return req.flag("normalize") || (c.Normalize != nil && *c.Normalize)
}

// inScope returns the setting of a subject, or else of its context, or else of the global context.
// What is set with no subject at all is the default context's, and holds in no other.
func inScope[T any](settings map[subject]T, s subject) (T, bool) {
	for _, scope := range []subject{s, {context: s.context}, {context: globalContext}} {
		if setting, ok := settings[scope]; ok {
			return setting, true
		}
	}
	var none T
	return none, false
}

// configOf returns the settings that hold for a subject. One with a config of its own
// takes no level, default or override from above, even where its own has none.
func (r *Registry) configOf(s subject) config {
	c, _ := inScope(r.configs, s)
	c.Level = cmp.Or(c.Level, defaultLevel)
	if _, own := r.configs[s]; own {
		top := r.configs[subject{context: defaultContext}]
		c.Normalize = cmp.Or(c.Normalize, top.Normalize)
		c.Policy = cmp.Or(c.Policy, top.Policy)
		c.Group = cmp.Or(c.Group, top.Group)
	}
	return c
}

// alwaysSet reports whether s is a scope that has a config and a mode before any is given.
func alwaysSet(s subject) bool {
	return s == subject{context: defaultContext} || s.context == globalContext
}

func (r *Registry) getConfig(req request) (any, error) {
	s := req.subject()
	if req.flag("defaultToGlobal") {
		return r.configOf(s), nil
	}
	c, ok := r.configs[s]
	if !ok && !alwaysSet(s) {
		return nil, refuse(configNotFound, "Subject '%s' has no config of its own", s)
	}
	c.Level = cmp.Or(c.Level, defaultLevel)
	return c, nil
}

// putConfig changes the settings that the request names, and keeps the others. A null removes one.
func (r *Registry) putConfig(req request) (any, error) {
	s := req.subject()
	if err := r.checkWritable(s); err != nil {
		return nil, err
	}
	var changes map[string]json.RawMessage
	if err := req.decode(&changes); err != nil {
		return nil, err
	}
	// Each part is replaced whole. Decoding into the old one would merge, and change the versions that share it.
	c := r.configs[s]
	if changes["defaultMetadata"] != nil {
		c.DefaultMetadata = nil
	}
	if changes["overrideMetadata"] != nil {
		c.OverrideMetadata = nil
	}
	if changes["defaultRuleSet"] != nil {
		c.DefaultRuleSet = nil
	}
	if changes["overrideRuleSet"] != nil {
		c.OverrideRuleSet = nil
	}
	if changes["normalize"] != nil {
		c.Normalize = nil
	}
	update := struct {
		*config
		Compatibility string `json:"compatibility"` // a request's name for the level
	}{config: &c}
	if err := req.decode(&update); err != nil {
		return nil, err
	}
	c.Level = cmp.Or(strings.ToUpper(update.Compatibility), r.configs[s].Level)
	if _, known := levels[cmp.Or(c.Level, defaultLevel)]; !known {
		return nil, refuse(invalidLevel, "The level %s is not NONE, BACKWARD, FORWARD or FULL, nor one of the last three with _TRANSITIVE", c.Level)
	}
	if err := cmp.Or(c.DefaultRuleSet.complete(), c.OverrideRuleSet.complete()); err != nil {
		return nil, err
	}
	r.configs[s] = c
	return changes, nil
}

func (r *Registry) deleteConfig(req request) (any, error) {
	s := req.subject()
	old, err := r.getConfig(req)
	if err != nil {
		return nil, noSubject(s)
	}
	if err := r.checkWritable(s); err != nil {
		return nil, err
	}
	delete(r.configs, s)
	return old, nil
}
