package expression

import (
	"strings"
	"testing"
)

func TestCarries(t *testing.T) {
	for text, want := range map[string]string{
		`a.b`:                                    "a.b",
		`double(a) / 100`:                        "a",
		`!a`:                                     "a",
		`[a, {"n": b}]`:                          "a b",
		`a == nil ? nil : [a, b]`:                "a",
		`a ? "ON" : "OFF"`:                       "a",
		`map(a, ({"n": #}))`:                     "a",
		`timestamp_millis(a)`:                    "a",
		`a * 0`:                                  "",
		`a * b`:                                  "",
		`a % 10`:                                 "",
		`round(a / 100)`:                         "",
		`long(a, "down")`:                        "",
		`lower(a)`:                               "",
		`a[0]`:                                   "",
		`map(a, .n)`:                             "a.[].n",
		`map(a, b)`:                              "",
		`map(filter(a, .n > 1), #)`:              "",
		`map(filter(a, # != nil), [#])`:          "a",
		`filter(a, # != "")`:                     "",
		`only(a).n`:                              "a.[].n",
		`only([branch("A", a), branch("B", b)])`: "a b",
		`a ?? b`:                                 "a",
		`a == "" ? [] : [a]`:                     "a",
		`a == 0 ? 1 : a`:                         "",
		`a == "ON"`:                              "",
		`a == "ON" ? 1 : 2`:                      "",
		`a ? b : c`:                              "",
		`map(toPairs(a), [.key, .value.n])`:      "a.{key} a.{}.n",
		`a == "ON" ? true : a == "OFF" ? false : fail("no")`:                                         "a",
		`a == "ON" ? true : a == "HALF" ? true : fail("no")`:                                         "",
		`k == "A" ? branch("A", a) : k == "B" ? branch("B", b) : fail("no")`:                         "k",
		`k == "A" && b == nil ? branch("A", a) : k == "B" && a == nil ? branch("B", b) : fail("no")`: "a k b",
		`a > 1 ? "BIG" : "SMALL"`: "",
		`split(a, "@")[1]`:        "",
	} {
		e, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got []string
		for _, read := range e.Carries() {
			got = append(got, strings.ReplaceAll(strings.Join(read.Members, "."), "\x00", ""))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s carries %q, want %q", text, got, want)
		}
	}
}
