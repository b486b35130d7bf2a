package expression

import (
	"strings"
	"testing"
)

func TestCarries(t *testing.T) {
	for text, want := range map[string]string{
		`a.b`:                     "a.b",
		`double(a) / 100`:         "a",
		`!a`:                      "a",
		`[a, {"n": b}]`:           "a b",
		`a == nil ? nil : [a, b]`: "a",
		`a ? "ON" : "OFF"`:        "a",
		`map(a, ({"n": #}))`:      "a",
		`timestamp_millis(a)`:     "a",
		`a * 0`:                   "",
		`a * b`:                   "",
		`a % 10`:                  "",
		`round(a / 100)`:          "",
		`long(a, "down")`:         "",
		`lower(a)`:                "",
		`a[0]`:                    "",
		`map(a, .n)`:              "",
		`a > 1 ? "BIG" : "SMALL"`: "",
		`split(a, "@")[1]`:        "",
	} {
		e, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got []string
		for _, read := range e.Carries() {
			got = append(got, strings.Join(read.Members, "."))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s carries %q, want %q", text, got, want)
		}
	}
}
