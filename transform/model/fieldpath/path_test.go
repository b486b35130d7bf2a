package fieldpath

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Path{
		"$":              {},
		"a.b":            {Segments: []Segment{{Field, "a"}, {Field, "b"}}},
		"items[].größe":  {Segments: []Segment{{Field, "items"}, {Element, ""}, {Field, "größe"}}},
		"m{}{key}":       {Segments: []Segment{{Field, "m"}, {MapValue, ""}, {MapKey, ""}}},
		"p<a.Put>.x":     {Segments: []Segment{{Field, "p"}, {Branch, "a.Put"}, {Field, "x"}}},
		"<Node>.x":       {Anchor: "Node", Segments: []Segment{{Field, "x"}}},
		"$<Put>":         {Segments: []Segment{{Branch, "Put"}}},
		"$[]":            {Segments: []Segment{{Element, ""}}},
		"`a.b`.`x``y z`": {Segments: []Segment{{Field, "a.b"}, {Field, "x`y z"}}},
	} {
		got, err := Parse(text)
		if err != nil || !reflect.DeepEqual(got, want) || got.String() != text {
			t.Errorf("%s: got %#v (%s), %v", text, got, got, err)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty", "a.": "name is missing", "a[0]": `"[]"`, "a{k}": `"{key}"`, "a b": "backticks", "`a": "not closed", "a<": `">"`,
		"a" + strings.Repeat("[]", 1000): "limit of 1000",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("<N>.a[].`b``c`{key}<d>")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil {
			if again, err := Parse(p.String()); err != nil || !reflect.DeepEqual(again, p) {
				t.Errorf("%q is written as %q, which reads as %#v, %v", text, p, again, err)
			}
		}
	})
}
