package transform

import (
	"github.com/migrate/migrate/transform/compat"
	"github.com/migrate/migrate/transform/format/schema"
)

type (
	// CheckOptions say what the schemas are for: the Rules to keep to, a Lenient subject, a Key, a topic in Upsert mode.
	CheckOptions = compat.Options
	// CheckReport holds a Comparison with each old version, the Verdicts of all rule sets, and the Advice.
	CheckReport = compat.Report
	// Comparison lists the changes from one old version to the new schema.
	Comparison = compat.Comparison
	// CheckedChange is all that differs at one path, with its verdicts and warnings.
	CheckedChange = compat.Change
	// Verdict is the answer of one rule set.
	Verdict = compat.Verdict
)

// RuleSets returns the names of the rule sets that [Check] applies.
func RuleSets() []string { return compat.RuleSets() }

// Check says whether a schema can replace the old versions, given oldest first, on the same topic.
func Check(old []*Schema, new *Schema, options CheckOptions) (*CheckReport, error) {
	parsed := make([]*schema.Schema, len(old))
	for i, s := range old {
		parsed[i] = s.parsed
	}
	return compat.Check(parsed, new.parsed, options)
}
