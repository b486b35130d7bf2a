package planner

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
)

func TestAChangedUnitIsAConversionOrAGap(t *testing.T) {
	renamed := func(old string, from *model.Type, now string, to *model.Type) Input {
		return pair(among(old, from), among(now, to))
	}
	inSeconds, inMillis := doc("How long to wait, in seconds."), doc("How long to wait, in milliseconds.")
	stated := renamed("weight_kg", long, "weight_g", long)
	stated.Existing = []*planfile.Step{{Op: planfile.Rename, Path: text("weight_kg"), To: text("weight_g")}}
	check(t, []example{
		{"mass", renamed("weight_kg", double, "weight_g", double), "set weight_g weight_kg * 1000 ?; drop weight_kg"},
		{"money", renamed("price_cents", long, "price_dollars", decimal(12, 2)), "set price_dollars price_cents / 100 ?; drop price_cents"},
		{"to a double", renamed("price_cents", long, "price_dollars", double), "set price_dollars double(price_cents) / 100 ?; drop price_cents"},
		{"one that needs rounding", renamed("price_dollars", double, "price_cents", long), "add price_cents !; drop price_dollars"},
		{"another currency", renamed("price_usd", long, "price_eur", long), "add price_eur !; drop price_usd"},
		{"a size that people disagree on", renamed("size_kb", long, "size_bytes", long), "add size_bytes !; drop size_kb"},
		{"in an array", renamed("laps_km", array(long), "laps_m", array(long)), "set laps_m map(laps_km, # * 1000) ?; drop laps_km"},
		{"in text", renamed("weight_kg", str, "weight_g", str), "add weight_g !; drop weight_kg"},
		{"the same unit, spelled out", renamed("weight_kg", long, "weight_kilograms", long), "rename weight_kg weight_kilograms ?"},
		{"behind an alias", pair(among("len_m", long), among("len_cm", long, alias("len_m"))), "set len_cm len_m * 100 ?; drop len_m"},
		{"in a rename that the plan has", stated, "cast weight_g !"},
		{"in the documentation", pair(among("wait", long, inSeconds), among("wait", long, inMillis)), "set wait wait * 1000 ??"},
		{"a coarser one there", pair(among("wait", long, inMillis), among("wait", long, inSeconds)), "cast wait !"},
		{
			"in some versions only",
			Input{From: from(among("wait", long, inSeconds), among("wait", long, inMillis)), To: among("wait", long, inMillis)}, "cast wait !",
		},
		{
			"a fraction",
			pair(among("fee", double, doc("The fee as a fraction of the price")), among("fee_bps", double)), "set fee_bps fee * 10000 ??; drop fee",
		},
		{"one that no cast takes", pair(row("at", long, doc("Minutes since 1970")), row("at", millis)), "cast at timestamp-millis !"},
		{
			"from the source whose unit is known",
			pair(among("start", long, "k", str, "start_ms", long), among("start_ns", long, "k", str)), "set start_ns start_ms * 1000000 ?; drop start_ms; drop start",
		},
		{"in a symbol", retyped(enum("J", "Wh"), enum("J", "kWh")), "cast x !"},
		{"in a symbol with a number", pair(message("enum U { U_NONE = 0; U_WH = 1; } U u = 1;"), message("enum U { U_NONE = 0; U_KWH = 1; } U u = 1;")), "cast u !"},
		{"a symbol that is spelled out", retyped(enum("J", "kWh"), enum("J", "KILOWATT_HOURS")), "cast x kWh:KILOWATT_HOURS ?"},
	})
}

func TestAGapForAUnitSuggestsTheConversion(t *testing.T) {
	s := Propose(pair(among("price_dollars", double), among("price_cents", long))).Steps[0]
	if s.Note(planfile.NoteTry) != "round(price_dollars * 100)" || !strings.Contains(s.Review.Value, "the target counts cents") {
		t.Errorf("got%s", written([]*planfile.Step{s}))
	}
}

func TestAnUpdateAsksAboutAUnitThatTheStepsDoNotKnow(t *testing.T) {
	inSeconds, inMillis := among("wait", integer, doc("In seconds.")), among("wait", integer, doc("In milliseconds."))
	for _, target := range []*model.Type{inMillis, among("wait_ms", long), among("wait", long, doc("In seconds."))} {
		in := pair(inSeconds, target)
		in.Existing = Propose(in).Steps
		in.From = from(inSeconds, inSeconds)
		if Propose(in).Review != "" {
			t.Errorf("a version in the same unit is asked about after %s", briefs(in.Existing))
		}
		in.From = from(inSeconds, inMillis)
		if got := Propose(in).Review; !strings.HasPrefix(got, "to do: wait counts milliseconds in the newest version") {
			t.Errorf("after %s, got the review %q", briefs(in.Existing), got)
		}
	}
}
