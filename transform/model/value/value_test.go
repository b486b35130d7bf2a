package value_test

import (
	"math"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func TestJSONKeepsEveryDigit(t *testing.T) {
	for want, v := range map[string]any{
		`[9007199254740993,0.490,"NaN",1e+21,1E+999999]`: []any{int64(9007199254740993), apd.New(490, -3), math.NaN(), 1e21, apd.New(1, 999999)},
		`{"Put":{"a\n":null}}`:                           value.Branch{Name: "Put", Value: value.Record{{Name: "a\n"}}},
		`{"1":"/wA="}`:                                   value.Map{{Key: int64(1), Value: []byte{0xff, 0}}},
		`"1969-12-31T23:59:59.000001"`:                   value.Timestamp{Seconds: -1, Nanos: 1000, Local: true},
		`"+292277026596-12-04T15:30:07Z"`:                value.Timestamp{Seconds: math.MaxInt64},
		`"PT-0.500S"`:                                    value.Duration{Seconds: -1, Nanos: 5e8},
	} {
		if got := string(value.AppendJSON(nil, v)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShowIsShortAndSafeForATerminal(t *testing.T) {
	for _, v := range []any{"\x1b[2J\u202e", []any{"\u009b\u202e"}, value.JSON("1\n"), strings.Repeat("é", 1000)} {
		if got := value.Show(v); len([]rune(got)) > 81 || strings.ContainsAny(got, "\x1b\u202e\u009b\n") {
			t.Errorf("got %q", got)
		}
	}
}

func TestTicksSurviveAtTheEndsOfTheirRange(t *testing.T) {
	for unit := model.Seconds; unit <= model.Nanos; unit++ {
		for _, n := range []int64{math.MinInt64, -1, 0, math.MaxInt64} {
			var s value.Scalar
			s.SetTicks(n, unit)
			if got, ok := s.Ticks(unit); !ok || got != n {
				t.Errorf("%d %s came back as %d, %v", n, unit, got, ok)
			}
		}
	}
}
