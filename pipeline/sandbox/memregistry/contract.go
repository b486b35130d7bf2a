package memregistry

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// versionProperty is the property in which the registry notes the version that a registration asked for.
const versionProperty = "confluent:version"

// contract is what a data contract adds to a schema. A part that is nil is inherited; one that is empty is not.
// Parts are shared between versions, and never changed.
type contract struct {
	Metadata *metadata `json:"metadata,omitempty"`
	RuleSet  *ruleSet  `json:"ruleSet,omitempty"`
}

type metadata struct {
	Tags       map[string]set    `json:"tags,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Sensitive  set               `json:"sensitive,omitempty"`
}

type ruleSet struct {
	Migration []rule `json:"migrationRules,omitempty"`
	Domain    []rule `json:"domainRules,omitempty"`
	Encoding  []rule `json:"encodingRules,omitempty"`
	EnableAt  string `json:"enableAt,omitempty"`
}

type rule struct {
	Name      string            `json:"name"`
	Doc       string            `json:"doc,omitempty"`
	Kind      string            `json:"kind"`
	Mode      string            `json:"mode"`
	Type      string            `json:"type"`
	Tags      set               `json:"tags,omitempty"`
	Params    map[string]string `json:"params,omitempty"`
	Expr      string            `json:"expr,omitempty"`
	OnSuccess string            `json:"onSuccess,omitempty"`
	OnFailure string            `json:"onFailure,omitempty"`
	Disabled  bool              `json:"disabled"`
}

// set is a list in which order and repeats mean nothing.
type set []string

// MarshalJSON writes each member once, in order.
func (s set) MarshalJSON() ([]byte, error) {
	members := append([]string{}, s...)
	slices.Sort(members)
	return json.Marshal(slices.Compact(members))
}

// inherit returns the contract that a new version gets: its own parts, or else those of the
// version before it, over the config's defaults and under its overrides.
func (c contract) inherit(previous *version, settings config) contract {
	if previous != nil {
		c.Metadata = cmp.Or(c.Metadata, previous.Metadata)
		c.RuleSet = cmp.Or(c.RuleSet, previous.RuleSet)
	}
	return contract{
		Metadata: settings.DefaultMetadata.merge(c.Metadata).merge(settings.OverrideMetadata),
		RuleSet:  settings.DefaultRuleSet.merge(c.RuleSet).merge(settings.OverrideRuleSet),
	}
}

// finds reports whether a look-up with this contract finds a version. The version property counts only if both have it.
func (c contract) finds(v *version) bool {
	stored := v.contract
	asked := c.Metadata.property(versionProperty)
	noted := stored.Metadata.property(versionProperty)
	if (asked == "" && noted != "") || (noted == "" && asked == strconv.Itoa(v.number)) {
		c.Metadata = c.Metadata.withVersion(v.number)
		stored.Metadata = stored.Metadata.withVersion(v.number)
	}
	// Strings, and lists and maps of them, always encode.
	a, _ := json.Marshal(c)
	b, _ := json.Marshal(stored)
	return slices.Equal(a, b)
}

func (m *metadata) property(name string) string {
	if m == nil {
		return ""
	}
	return m.Properties[name]
}

func (m *metadata) withVersion(number int) *metadata {
	return m.merge(&metadata{Properties: map[string]string{versionProperty: strconv.Itoa(number)}})
}

func (m *metadata) merge(over *metadata) *metadata {
	if m == nil || over == nil {
		return cmp.Or(over, m)
	}
	return &metadata{
		Tags:       mergeMaps(m.Tags, over.Tags),
		Properties: mergeMaps(m.Properties, over.Properties),
		Sensitive:  slices.Concat(m.Sensitive, over.Sensitive),
	}
}

func mergeMaps[V any](under, over map[string]V) map[string]V {
	merged := map[string]V{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

func (s *ruleSet) merge(over *ruleSet) *ruleSet {
	if s == nil || over == nil {
		return cmp.Or(over, s)
	}
	return &ruleSet{
		Migration: mergeRules(s.Migration, over.Migration),
		Domain:    mergeRules(s.Domain, over.Domain),
		Encoding:  mergeRules(s.Encoding, over.Encoding),
		EnableAt:  cmp.Or(over.EnableAt, s.EnableAt),
	}
}

// mergeRules replaces rules by name. A rule that replaces another takes its own place in the order, not the other's.
func mergeRules(under, over []rule) []rule {
	replaced := map[string]bool{}
	for _, r := range over {
		replaced[r.Name] = true
	}
	kept := slices.DeleteFunc(slices.Clone(under), func(r rule) bool { return replaced[r.Name] })
	return append(kept, over...)
}

var ruleName = regexp.MustCompile(`^[\pL_][\pL\pN_-]{0,63}$`)

// complete checks a rule set that was just decoded, and gives each rule the kind and mode that it leaves out.
func (s *ruleSet) complete() error {
	if s == nil {
		return nil
	}
	onRecords := []string{"WRITE", "READ", "WRITEREAD"}
	groups := []struct {
		rules []rule
		modes []string
	}{{s.Migration, []string{"UPGRADE", "DOWNGRADE", "UPDOWN"}}, {s.Domain, onRecords}, {s.Encoding, onRecords}}
	seen := map[string]bool{}
	for _, group := range groups {
		for i := range group.rules {
			r := &group.rules[i]
			r.Kind = cmp.Or(r.Kind, "TRANSFORM")
			r.Mode = cmp.Or(r.Mode, "WRITEREAD")
			switch {
			case !ruleName.MatchString(r.Name):
				return refuse(invalidRuleSet, "The rule name %q is not a word of up to 64 letters, digits, _ and -", r.Name)
			case seen[r.Name]:
				return refuse(invalidRuleSet, "Two rules are named %s", r.Name)
			case r.Type == "":
				return refuse(invalidRuleSet, "The rule %s has no type", r.Name)
			case !slices.Contains(group.modes, r.Mode):
				return refuse(invalidRuleSet, "The mode of the rule %s is none of %v", r.Name, group.modes)
			}
			seen[r.Name] = true
		}
	}
	return nil
}
