package jsonschema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/format/codec"
)

// series joins n copies of a text, with each # replaced by the copy's number.
func series(n int, text string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

// slowChecks take time that grows with the size of the schema times that of the record, or faster.
// Each is dear for one keyword alone, so that no other price can stop it.
func slowChecks(n int) map[string]struct{ schema, record string } {
	all := func(keywords string) string { return `{` + draft2020 + `,"allOf":[` + series(n, keywords) + `]}` }
	var (
		text    = `"` + strings.Repeat("é", 50*n) + `"`
		array   = `[` + series(10*n, "#") + `]`
		object  = `{` + series(10*n, `"k#":1`) + `}`
		digits  = strings.Repeat("7", 50*n)
		runaway = strings.Repeat("a", 60) + "!"
	)
	return map[string]struct{ schema, record string }{
		"pattern":           {`{"pattern":"^(?=a)(a+)+$"}`, `"` + runaway + `"`},
		"negated pattern":   {`{"not":{"pattern":"^(?=a)(a+)+$"}}`, `"` + runaway + `"`},
		"linear pattern":    {`{"pattern":"(?:.?){1000}c"}`, text},
		"patternProperties": {`{"patternProperties":{"^(?=a)(a+)+$":{}}}`, `{"` + runaway + `":1}`},
		"propertyNames":     {`{"propertyNames":{"pattern":"^(?=a)(a+)+$"}}`, `{"` + runaway + `":1}`},
		"oneOf":             {`{"items":{"oneOf":[` + series(n, `{"type":"null","title":"#"}`) + `,{}]}}`, array},
		"items":             {all(`{"minItems":1}`), `[` + series(30*n, "1") + `]`},
		"members":           {all(`{"minProperties":1}`), object},
		"dependentRequired": {`{` + draft2020 + `,"dependentRequired":{` + series(3*n, `"x#":["y"]`) + `}}`, object},
		"uniqueItems":       {`{` + draft2020 + `,"allOf":[` + series(n/8, `{"uniqueItems":true}`) + `]}`, array},
		"const":             {all(`{"not":{"const":[]}}`), array},
		"maxLength":         {all(fmt.Sprintf(`{"maxLength":%d}`, 50*n)), text},
		"format":            {`{"allOf":[` + series(n/8, `{"format":"json-pointer"}`) + `]}`, `"/` + text[1:]},
		"format regex":      {`{"format":"regex"}`, text},
		"minimum":           {all(`{"minimum":1}`), digits},
		"multipleOf":        {`{"allOf":[` + series(n/8, `{"multipleOf":7777777777777777777777777}`) + `]}`, digits},
		"unevaluatedItems":  {`{` + draft2020 + `,"unevaluatedItems":{},"allOf":[` + series(3*n, `{"type":"array"}`) + `]}`, array},
	}
}

// validateWith checks a record with so many steps left, and returns those that it took.
func validateWith(tree *codec.Tree, r *root, record string, left int) (int64, error) {
	tree.Reset(nil)
	tree.Budget().Spend(500_000_000 - left)
	before := tree.Budget().Spent()
	err := r.validate(checkerOf(tree), []byte(record))
	return tree.Budget().Spent() - before, err
}

func TestSlowChecksStopAtTheSameStepWhateverRanBefore(t *testing.T) {
	used := new(codec.Tree)
	for name, c := range slowChecks(200) {
		r := mustParse(t, c.schema)
		first, err := validateWith(new(codec.Tree), r, c.record, 3_000_000)
		if !strings.Contains(errorText(err), budget.Limit) || codec.AsDataError(err).Remedy == "" {
			t.Errorf("%s: %.200v after %d steps", name, err, first)
		}
		if second, again := validateWith(used, r, c.record, 3_000_000); first != second || errorText(again) != errorText(err) {
			t.Errorf("%s: stopped after %d steps, and then after %d", name, first, second)
		}
	}
}

func TestWorkThatGrowsWithTheSchemaOrTheValueIsCharged(t *testing.T) {
	long := strings.Repeat("0", 100_000)
	var chain []string
	for i := range 2000 {
		chain = append(chain, fmt.Sprintf(`"d%d":{"$ref":"#/$defs/d%d"}`, i, i+1))
	}
	// Of its 1,000 subschemas, none says anything of an array's items or an object's members.
	applying := `{` + draft2020 + `,"unevaluatedItems":{},"allOf":[` + series(1000, `{"minLength":1}`) + `]}`
	for name, c := range map[string]struct {
		schema, record string
		least          int64
	}{
		"a chain of references":        {`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(chain, ",") + `,"d2000":{}}}`, `1`, 2000*2000 + 1900*verdictCost},
		"a format that we check":       {`{"format":"time"}`, `"10:00:00.` + long + `Z"`, 100_000},
		"a long string in an enum":     {`{"enum":["a"]}`, `"` + long + `"`, 10_000},
		"long unique items":            {`{"uniqueItems":true}`, `["` + long + `"]`, 10_000},
		"dependencies of no members":   {`{"dependencies":{` + series(1000, `"x#":["y"]`) + `}}`, `{}`, 1000},
		"gathering what applies":       {applying, `[]`, 1000 * 1000 / 2},
		"asking it about each element": {applying, `[` + series(1000, "1") + `]`, 2 * itemCost * 1000 * 1000},
	} {
		if spent, _ := validateWith(new(codec.Tree), mustParse(t, c.schema), c.record, 100_000_000); spent < c.least {
			t.Errorf("%s took %d steps", name, spent)
		}
	}
}

func TestReadingAWideUnionIsCharged(t *testing.T) {
	union := `{"type":"array","items":{"anyOf":[` + series(100, `{"type":"object","title":"T#"}`) + `,{"type":"string"}]}}`
	for record, least := range map[string]int64{
		`[` + series(1000, `""`) + `]`:       100 * 1000,
		`[{` + series(1000, `"k#":1`) + `}]`: 2 * 100 * 1000 * lookupCost, // to check each branch, and to rank it
	} {
		tree, _, err := read(mustParse(t, union), record)
		if err != nil || tree.Budget().Spent() < least {
			t.Errorf("%.20s took %d steps: %v", record, tree.Budget().Spent(), err)
		}
	}
}

func TestNestedUnionsAreNotCheckedOnceForEachRoute(t *testing.T) {
	// Each level tries its child twice, under keywords that need every branch's verdict.
	for name, reference := range map[string]string{"static": `{"$ref":"#"}`, "dynamic": `{"$dynamicRef":"#node"}`} {
		r := mustParse(t, `{`+draft2020+`,"$dynamicAnchor":"node","unevaluatedItems":false,
			"anyOf":[{"items":`+reference+`,"minItems":2},{"items":`+reference+`}]}`)
		record := strings.Repeat("[", 200) + strings.Repeat("]", 200)
		if _, err := validateWith(new(codec.Tree), r, record, 3_000_000); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestChoosingABranchIsCharged(t *testing.T) {
	r := mustParse(t, `{"anyOf":[{"type":"object","properties":{"a":{"pattern":"^(?=a)(a+)+$"}}},{"type":"object","properties":{"b":{}}}]}`)
	tree := new(codec.Tree)
	tree.Reset([]byte(`{"a":"` + strings.Repeat("a", 60) + `!"}`))
	tree.Budget().Spend(499_000_000)
	if _, err := r.Read(tree); !strings.Contains(errorText(err), budget.Limit) {
		t.Errorf("the second branch was taken for want of a verdict on the first: %v", err)
	}
	if _, err := mustParse(t, `{}`).Read(tree); !strings.Contains(errorText(err), budget.Limit) {
		t.Errorf("another version was taken for want of a verdict on the first: %v", err)
	}
}

func TestASchemaWhosePatternRunsAwayOnItsOwnPropertyIsRefused(t *testing.T) {
	_, err := Format.Parse(codec.Source{Text: `{"patternProperties":{"^(?=a)(a+)+$":{}},"properties":{"` + strings.Repeat("a", 60) + `!":{}}}`})
	if !strings.Contains(errorText(err), "simplify the pattern") {
		t.Error(err)
	}
}

func TestOrdinaryRecordsOfTenMegabytesPass(t *testing.T) {
	event := `{"type":"object","required":["kind","id"],"additionalProperties":false,"properties":{"kind":{"const":"k#"},
		"id":{"type":"integer","minimum":0},"name":{"type":"string","maxLength":40,"pattern":"^(?!\\s)[\\w ]+$"},
		"mail":{"format":"email"},"tags":{"uniqueItems":true,"items":{"enum":["a","b",1]}}}}`
	for name, c := range map[string]struct{ schema, record string }{
		"events": {
			`{"type":"array","uniqueItems":true,"items":{"oneOf":[` + series(8, event) + `]}}`,
			`[` + series(112_000, `{"kind":"k7","id":#,"name":"Customer number #","mail":"c#@example.com","tags":["a",1]}`) + `]`,
		},
		"base64": {
			`{"pattern":"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"}`,
			`"` + strings.Repeat("QUJD", 2_500_000) + `"`,
		},
		"numbers": {`{"uniqueItems":true,"items":{"type":"integer","minimum":0}}`, `[` + series(1_400_000, "#") + `]`},
	} {
		r := mustParse(t, c.schema)
		tree, ref, err := read(r, c.record)
		if err == nil {
			_, err = r.Write(nil, tree, ref)
		}
		if err != nil || len(c.record) < 10_000_000 {
			t.Errorf("%s, of %d bytes: %.200v", name, len(c.record), err)
		}
		t.Logf("%s: %d million steps", name, tree.Budget().Spent()/1e6)
	}
}

// BenchmarkWholeBudget shows how long a record can take.
func BenchmarkWholeBudget(b *testing.B) {
	for name, c := range slowChecks(3000) {
		b.Run(name, func(b *testing.B) {
			r := mustParse(b, c.schema)
			var steps int64
			for b.Loop() {
				spent, _ := validateWith(new(codec.Tree), r, c.record, 500_000_000)
				steps += spent
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
		})
	}
}
