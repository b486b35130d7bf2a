package planner

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/model"
)

func retyped(old, target *model.Type) Input { return pair(row("x", old), row("x", target)) }

func TestTypeChanges(t *testing.T) {
	check(t, []example{
		{"a widening is shown", retyped(decimal(10, 2), decimal(12, 4)), "cast x decimal(12,4)"},
		{"no rounding is invented", retyped(double, long), "cast x long"},
		{"no zone is invented", retyped(local, millis), "cast x timestamp-millis !"},
		{"nullable to required", retyped(nullable(array(str)), array(str)), "cast x"},
		{"required to nullable", retyped(str, nullable(str)), "cast x"},
		{"optional to required", pair(row("x", str, model.Optional), row("x", str)), "cast x"},
		{"elements", retyped(array(nullable(str)), array(str)), "cast x[]"},
		{"map keys", retyped(&model.Type{Kind: model.Map, Key: long, Elem: str}, mapOf(str)), "cast x{key} string"},
		{"a root that is no record", pair(integer, long), "cast $ long"},
		{"no cast exists", retyped(mapOf(str), long), "add x !; drop x"},
		{"no cast exists, despite a default", pair(row("x", mapOf(str)), row("x", long, byDefault{int64(0)})), "add x !; drop x"},
		{"one value becomes many", pair(row("tag", nullable(str)), row("tags", array(str))), "set tags tag == nil ? [] : [tag] ?; drop tag"},
		{"anything goes into any", retyped(array(str), &model.Type{Kind: model.Any}), ""},
	})
}

func TestNewFields(t *testing.T) {
	added := func(parts ...any) Input { return pair(among(), among(append([]any{"x"}, parts...)...)) }
	check(t, []example{
		{"with a default", added(str, byDefault{"EU"}), "add x =EU"},
		{"required", added(str), "add x !"},
		{"nullable", added(nullable(str)), "add x = ?"},
		{"optional", added(str, model.Optional), ""},
	})
}

func TestSymbols(t *testing.T) {
	check(t, []example{
		{"reordered", retyped(enum("A", "B"), enum("B", "A")), ""},
		{"more", retyped(enum("A"), enum("A", "B")), "cast x"},
		{"letter case", retyped(enum("New", "Paid"), enum("PAID", "NEW")), "cast x New:NEW Paid:PAID ?"},
		{"a prefix", retyped(enum("ON", "OFF"), enum("LAMP_STATE_OFF", "LAMP_STATE_ON")), "cast x ON:LAMP_STATE_ON OFF:LAMP_STATE_OFF ?"},
		{"a typing error", retyped(enum("OK", "RECEIVDE"), enum("OK", "RECEIVED", "LOST")), "cast x RECEIVDE:RECEIVED ?"},
		{"like meaning", retyped(enum("NEW", "VOID"), enum("NEW", "CANCELLED")), "cast x VOID:CANCELLED ?"},
		{"removed", retyped(enum("NEW", "PAID", "VOID"), enum("PAID", "NEW")), "cast x !"},
		{"partly known", retyped(enum("New", "VOID"), enum("NEW", "SHIPPED")), "cast x New:NEW !"},
	})
}

func TestUnions(t *testing.T) {
	put := func(name string, t *model.Type) *model.Type { return record(name, "key", str, "size", t) }
	tick := record("Tick", "beat", long)
	aliased := record("Store", "blob", str, model.Optional)
	aliased.Aliases = []string{"Tick"}
	check(t, []example{
		{"inside a branch", retyped(union(put("Put", integer), tick), union(tick, put("Put", long))), "cast x<Put>.size long"},
		{"a renamed branch", retyped(union(put("Put", long), tick), union(tick, put("Upsert", long))), "rename x<Put> x<Upsert> ?"},
		{"an alias", retyped(union(put("Put", long), tick), union(put("Put", long), aliased)), "rename x<Tick> x<Store>; drop x<Tick>.beat ?"},
		{"an unrelated branch", retyped(nullable(union(put("Put", long), tick)), nullable(union(tick, record("Ban", "who", str)))), "drop x<Put> ?"},
		{"into one scalar", retyped(union(long, str), str), "cast x string"},
		{"into one of its branches", retyped(union(tick, str), tick), "cast x; drop x<string> ?"},
		{"from one of its branches", retyped(integer, union(str, long)), "cast x<long> long"},
	})
}

func TestUnits(t *testing.T) {
	sampled := func(in Input, values ...any) Input {
		in.Samples = func(int, string) []any { return values }
		return in
	}
	named := func(name string, more ...any) Input {
		return pair(row(append([]any{name, long}, more...)...), row(name, millis))
	}
	check(t, []example{
		{"from the target", retyped(long, micros), "cast x timestamp-micros micros ?"},
		{"from the name", named("seen_us"), "cast seen_us timestamp-millis micros ?"},
		{"from the documentation", named("seen", doc("Seconds since 1970")), "cast seen timestamp-millis seconds ?"},
		{"from samples", sampled(named("seen_ms"), nil, int64(0), int64(1_700_000_000)), "cast seen_ms timestamp-millis seconds ?"},
		{"samples that are no times", sampled(named("seen_ns"), int64(3)), "cast seen_ns timestamp-millis nanos ?"},
		{"an int cannot hold millis", retyped(integer, millis), "cast x timestamp-millis seconds ?"},
		{"a date", retyped(integer, date), "cast x date days ?"},
		{"to a number", pair(row("at_sec", millis), row("at_sec", long)), "cast at_sec long seconds ?"},
		{"a finer unit in the name", pair(among("wait_ms", long), among("wait_ns", long)), "set wait_ns wait_ms * 1000000 ?; drop wait_ms"},
		{"a coarser unit in the name", pair(among("wait_ms", long), among("wait_sec", long)), "add wait_sec !; drop wait_ms"},
		{"a unit that is only spelled out", pair(among("wait", long), among("wait_ms", long)), "rename wait wait_ms ??"},
		{"a unit with a new number", pair(row("wait", long, 1), row("wait_ns", long, 2)), "add wait_ns !; drop wait"},
	})
}

func TestCommentsWarnOfFailureAndLoss(t *testing.T) {
	steps := Propose(pair(row("a", integer, "b", nullable(str), "c", array(str)), row("a", long, "b", long))).Steps
	var comments []string
	for _, s := range steps {
		comments = append(comments, s.Comment)
	}
	want := "was int; lossless|was string; can fail; fails on null unless if_null is set|loses data"
	if got := strings.Join(comments, "|"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
