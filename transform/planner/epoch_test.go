package planner

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// sampling gives each source version those values, at every path.
func sampling(in Input, versions ...[]any) Input {
	in.Samples = func(version int, _ string) []any { return versions[version] }
	return in
}

func TestNoRecordGetsADateIn1970Unasked(t *testing.T) {
	const inMillis, inMicros = int64(1735689600000), int64(1735689600000000)
	epoch := byDefault{value.Timestamp{}}
	uuid := &model.Type{Kind: model.UUID}
	old := row("id", long)
	number, unset := pair(row("at", long), row("at", micros)), pair(row("at", long, model.Implicit, 1), row("at", micros))
	check(t, []example{
		{"the default that stands for now()", pair(old, row("id", long, "at", micros, epoch)), "add at !"},
		{"in a nullable column", pair(old, row("id", long, "at", nullable(micros), epoch)), "add at = ?"},
		{
			"in a column that the newest version has",
			Input{From: from(old, row("id", long, "on", date)), To: row("id", long, "on", date, byDefault{value.Date(0)})}, "add on !",
		},
		{"the default that stands for a random uuid", pair(old, row("id", long, "u", uuid, byDefault{"00000000-0000-0000-0000-000000000000"})), "add u !"},
		{"a real default", pair(old, row("id", long, "on", date, byDefault{value.Date(1)})), "add on =1970-01-02"},

		{"samples in one unit", sampling(number, []any{inMillis, inMillis}), "cast at timestamp-micros millis ?"},
		{"samples in two units", sampling(number, []any{inMillis, inMicros, inMicros}), "cast at timestamp-micros !"},
		{
			"versions in two units",
			Input{From: from(row("at", long, doc("in millis")), row("at", long, doc("in micros"))), To: row("at", micros)}, "cast at timestamp-micros !",
		},

		{"a number that samples leave unset", sampling(unset, []any{inMicros, int64(0)}), "cast at timestamp-micros micros !"},
		{"a number that they all set", sampling(unset, []any{inMicros}), "cast at timestamp-micros micros ?"},
	})
}

func TestAPlanIsWarnedOfADefaultThatStandsForNow(t *testing.T) {
	found := findings(pair(row("id", long), row("id", long, "at", micros, byDefault{value.Timestamp{}})), nil)
	if len(found) != 1 || found[0].Rule != "placeholder-default" || !strings.Contains(found[0].Message, "1970-01-01T00:00:00Z") {
		t.Errorf("got %v", found)
	}
}
