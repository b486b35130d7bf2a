package measure

import "testing"

// describe gives the formula between two statements, "?" after one that is not exact, and "" for no change.
func describe(from, to Units) string {
	change, changed := Between(from, to)
	switch {
	case !changed:
		return ""
	case change.Exact:
		return change.Formula("x")
	}
	return change.Formula("x") + "?"
}

func TestNames(t *testing.T) {
	for _, c := range [][3]string{
		{"weight_kg", "weight_g", "x * 1000"},
		{"weightInPounds", "weightKg", "x * 0.45359237"},
		{"weight_kg", "weight_lb", "x / 0.45359237"},
		{"price_cents", "price_dollars", "x / 100"},
		{"price_cents_usd", "price_usd", "x / 100"},
		{"bid_micros", "bid_cents", "x / 10000"},
		{"price_usd", "price_eur", "?"},
		{"energy_Wh", "energy_kWh", "x / 1000"},
		{"power_mw", "power_w", "x / 1000?"},
		{"sizeKiB", "sizeBytes", "x * 1024"},
		{"size_kb", "size_bytes", "x * 1000?"},
		{"fee_fraction", "fee_bps", "x * 10000"},
		{"fee_pct", "fee_basis_points", "x * 100"},
		{"wait_min", "wait_s", "x * 60"},
		{"speed_mps", "speed_km_per_hour", "x * 3.6"},
		{"calls_per_second", "calls_per_minute", "x * 60"},
		{"temp_c", "temp_f", "x * 1.8 + 32"},
		{"ts_ms_legacy", "ts_seconds", "x / 1000"},
		{"wait_ms", "waitInMillis", ""},
		{"temp_min", "temp_max", ""},
		{"min_wait", "wait_ms", ""},
		{"price_usd", "price_dollars", ""},
	} {
		from, _ := InName(c[0])
		to, _ := InName(c[1])
		if got := describe(from, to); got != c[2] {
			t.Errorf("%s → %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestDocumentation(t *testing.T) {
	for _, c := range [][3]string{
		{"How long to wait, in seconds.", "How long to wait, in milliseconds.", "x * 1000"},
		{"Height (m)", "Height [cm]", "x * 100"},
		{"Speed in m/s.", "Speed in km/h.", "x * 3.6"},
		{"Energy used, Wh", "Energy used, kWh", "x / 1000"},
		{"The fee as a fraction.", "The fee in basis points.", "x * 10000"},
		{"Charge, from 0 to 1.", "Charge, 0-100.", "x * 100"},
		{"In tenths of a second.", "In seconds.", "x / 10"},
		{"In seconds.", "In milliseconds, no longer in seconds.", "x * 1000?"},
		{"In seconds.", "In seconds, not milliseconds.", ""},
		{"In seconds; at most 30 days.", "In seconds; at most 2 weeks.", ""},
		{"Kept for 30 days.", "Kept for 12 hours.", ""},
		{"The second leg of a day", "The leg, per the timetable's hour", ""},
		{"Percentage between 0 and 1", "A fraction", ""},
	} {
		if got := describe(InText(c[0]), InText(c[1])); got != c[2] {
			t.Errorf("%q → %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestSymbols(t *testing.T) {
	for _, c := range [][3]string{{"Wh", "kWh", "x / 1000"}, {"MW", "mW", "x * 1000000000"}, {"UNIT_GRAMS", "KG", "x / 1000"}, {"MILLISECONDS", "ms", ""}} {
		if got := describe(InSymbol(c[0]), InSymbol(c[1])); got != c[2] {
			t.Errorf("%s → %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
