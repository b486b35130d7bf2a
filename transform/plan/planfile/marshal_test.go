package planfile

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a flag on the command line still wins
	os.Exit(m.Run())
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	piece := rapid.OneOf(rapid.StringN(1, 2, -1), rapid.SampledFrom(strings.Split(
		"a;1;007;no;null;NULL;~;1e3; ;\t;\n;\r;#;:;: ;-;- ;?;!;&;*;|;>;<<;<;%;@;`;';\";\\;[;];{;};,;---;...;.;$;=;é;\u00a0;\u2028;\u0085;\ufeff", ";")))
	return strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), "")
})

func drawLiteral(t *rapid.T, depth int) *Literal {
	l := &Literal{Kind: LiteralKind(rapid.IntRange(0, min(1+2*depth, 3)).Draw(t, "kind"))}
	switch l.Kind {
	case Null:
	case Scalar:
		l.Text, l.Quoted = awkwardText.Draw(t, "text"), rapid.Bool().Draw(t, "quoted")
	case List, Map:
		for _, key := range rapid.SliceOfNDistinct(awkwardText, 0, 3, rapid.ID).Draw(t, "keys") {
			l.Items = append(l.Items, drawLiteral(t, depth-1))
			if l.Kind == Map {
				l.Keys = append(l.Keys, Text{Value: key})
			}
		}
	}
	return l
}

// withoutPlaces is a literal with every scalar as text.
func withoutPlaces(l *Literal) any {
	items := []any{l.Kind, l.Text}
	for i, item := range l.Items {
		if l.Kind == Map {
			items = append(items, withoutPlaces(&Literal{Kind: Scalar, Text: l.Keys[i].Value}))
		}
		items = append(items, withoutPlaces(item))
	}
	return items
}

// plainNode is the same of what another YAML library read.
func plainNode(n *yaml.Node) any {
	if n.Style == 0 && n.Value == "null" {
		return []any{Null, ""}
	}
	items := []any{map[yaml.Kind]LiteralKind{yaml.ScalarNode: Scalar, yaml.SequenceNode: List, yaml.MappingNode: Map}[n.Kind], n.Value}
	for _, item := range n.Content {
		items = append(items, plainNode(item))
	}
	return items
}

func TestMarshalRoundTripsAnyText(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := func() Text { return Text{Value: awkwardText.Draw(rt, "text")} }
		p := mustParse(t, head)
		want := []*Step{
			{Op: Add, Path: text(), Value: drawLiteral(rt, 3), Review: text(), Comment: text().Value},
			{Op: Coalesce, Path: text(), From: []Text{text(), text()}, Comment: text().Value},
			{Op: Cast, Path: text(), To: text(), Symbols: []Pair{{text(), text()}}, Comment: text().Value},
		}
		p.Values[0].Steps, p.Where = want, text()
		written := Marshal(p)

		read, findings := Parse("p", written)
		if len(findings) > 0 {
			rt.Fatalf("%v in\n%s", findings, written)
		}
		texts := func(p *Plan) []any {
			s := p.Values[0].Steps
			return []any{p.Where.Value, s[0].Path.Value, withoutPlaces(s[0].Value), s[0].Review.Value, s[1].Path.Value, s[1].From[0].Value,
				s[1].From[1].Value, s[2].Path.Value, s[2].To.Value, s[2].Symbols[0].From.Value, s[2].Symbols[0].To.Value}
		}
		if !reflect.DeepEqual(texts(read), texts(p)) {
			rt.Fatalf("read %q from\n%s", texts(read), written)
		}
		var other yaml.Node
		if err := yaml.Unmarshal(written, &other); err != nil || !reflect.DeepEqual(plainNode(other.Content[0]), withoutPlaces(load("", string(written)).root)) {
			rt.Fatalf("yaml.v3 reads something else (%v) from\n%s", err, written)
		}
	})
}
