package compat

import (
	"fmt"
	"testing"
)

var jsonNestings = map[string]string{
	"root":      `%s`,
	"property":  `{"type":"object","properties":{"x":%s}}`,
	"element":   `{"type":"array","items":%s}`,
	"map value": `{"type":"object","additionalProperties":%s}`,
	"branch":    `{"oneOf":[{"type":"boolean"},{"type":"array","items":%s}]}`,
	"reference": `{"type":"object","properties":{"self":{"$ref":"#"},"x":{"$ref":"#/definitions/X"}},"definitions":{"X":%s}}`,
}

func TestJSONSchemaRulesHoldAtAnyDepth(t *testing.T) {
	const (
		a, b      = `"a":{"type":"string"}`, `,"b":{"type":"integer"}`
		defaulted = `,"b":{"type":"integer","default":1}`
		closed    = `,"additionalProperties":false`
		needsB    = `,"required":["b"]`
		never     = ""
		lenient   = "lenient"
		always    = "strict lenient"
	)
	object := func(properties, more string) string {
		return `{"type":"object","properties":{` + properties + `}` + more + `}`
	}
	typed := func(name, more string) string { return `{"type":"` + name + `",` + more + `}` }
	others := func(name string) string { return `,"additionalProperties":{"type":"` + name + `"}` }
	const text, integer, number = `{"type":"string"}`, `{"type":"integer"}`, `{"type":"number"}`
	for name, tc := range map[string]struct{ old, new, want string }{
		"optional added to open":              {object(a, ""), object(a+b, ""), lenient},
		"empty schema added to open":          {object(a, ""), object(a+`,"b":{}`, ""), always},
		"optional added to closed":            {object(a, closed), object(a+b, closed), always},
		"required added to open":              {object(a, ""), object(a+b, needsB), never},
		"required added to closed":            {object(a, closed), object(a+b, closed+needsB), never},
		"required with default to open":       {object(a, ""), object(a+defaulted, needsB), lenient},
		"required with default to closed":     {object(a, closed), object(a+defaulted, closed+needsB), always},
		"removed from open":                   {object(a+b, ""), object(a, ""), always},
		"removed from closed":                 {object(a+b, closed), object(a, closed), lenient},
		"closed":                              {object(a, ""), object(a, closed), lenient},
		"closed by unevaluatedProperties":     {object(a, ""), `{"$schema":"https://json-schema.org/draft/2020-12/schema","$id":"urn:x",` + object(a, `,"unevaluatedProperties":false`)[1:], lenient},
		"opened":                              {object(a, closed), object(a, ""), always},
		"additional narrowed":                 {object(a, ""), object(a, others("string")), lenient},
		"additional retyped":                  {object(a, others("string")), object(a, others("number")), never},
		"added, and covered by additional":    {object(a, others("integer")), object(a+b, others("integer")), always},
		"added, and not covered":              {object(a, others("string")), object(a+b, others("string")), never},
		"removed, and covered by a pattern":   {object(a+b, ""), object(a, `,"patternProperties":{"^b":`+number+`}`), always},
		"removed, and not covered":            {object(a+b, ""), object(a, `,"patternProperties":{"^b":`+text+`}`), never},
		"required to optional":                {object(a+b, needsB), object(a+b, ""), always},
		"optional to required":                {object(a+b, ""), object(a+b, needsB), never},
		"optional to required with a default": {object(a+b, ""), object(a+defaulted, needsB), always},
		"required, with no schema":            {`{"required":["a"]}`, `{"required":["a"]}`, always},
		"dependency added":                    {object(a+b, ""), object(a+b, `,"dependencies":{"a":["b"]}`), never},
		"dependency removed":                  {object(a+b, `,"dependencies":{"a":["b"]}`), object(a+b, ""), always},
		"fewer properties allowed":            {object(a, ""), object(a, `,"maxProperties":3`), never},
		"looser bounds":                       {typed("number", `"minimum":1,"exclusiveMaximum":5`), typed("number", `"minimum":0.5,"exclusiveMaximum":6`), always},
		"higher minimum":                      {typed("number", `"minimum":1`), typed("number", `"minimum":2`), never},
		"new maximum":                         {number, typed("number", `"maximum":2`), never},
		"finer multiple":                      {typed("number", `"multipleOf":0.5`), typed("number", `"multipleOf":0.25`), always},
		"coarser multiple":                    {typed("number", `"multipleOf":2`), typed("number", `"multipleOf":4`), never},
		"looser lengths":                      {typed("string", `"minLength":2,"maxLength":5`), typed("string", `"maxLength":6`), always},
		"shorter":                             {typed("string", `"maxLength":5`), typed("string", `"maxLength":4`), never},
		"pattern removed":                     {typed("string", `"pattern":"a"`), text, always},
		"pattern changed":                     {typed("string", `"pattern":"a"`), typed("string", `"pattern":"a|b"`), never},
		"looser item counts":                  {typed("array", `"minItems":1,"maxItems":2,"uniqueItems":true`), typed("array", `"maxItems":3`), always},
		"more items needed":                   {typed("array", `"minItems":1`), typed("array", `"minItems":2`), never},
		"unique items":                        {`{"type":"array"}`, typed("array", `"uniqueItems":true`), never},
		"item added to an open tuple":         {typed("array", `"items":[`+text+`]`), typed("array", `"items":[`+text+`,`+text+`]`), never},
		"enum extended":                       {typed("string", `"enum":["a"]`), typed("string", `"enum":["b","\u0061"]`), always},
		"enum narrowed":                       {`{"enum":[1,2]}`, `{"enum":[1]}`, never},
		"enum removed":                        {typed("string", `"enum":["a"]`), text, always},
		"enum added":                          {text, typed("string", `"enum":["a"]`), never},
		"const changed":                       {`{"const":"a"}`, `{"const":"b"}`, never},
		"integer to number":                   {integer, number, always},
		"number to integer":                   {number, integer, never},
		"another type":                        {integer, text, never},
		"made nullable":                       {text, `{"type":["null","string"]}`, always},
		"no longer nullable":                  {`{"type":["null","string"]}`, text, never},
		"more oneOf branches":                 {`{"oneOf":[` + text + `,` + integer + `]}`, `{"oneOf":[{"type":"null"},` + number + `,` + text + `]}`, always},
		"fewer anyOf branches":                {`{"anyOf":[` + text + `,` + integer + `]}`, `{"anyOf":[` + text + `]}`, never},
		"anyOf to oneOf":                      {`{"anyOf":[` + text + `,` + integer + `]}`, `{"oneOf":[` + text + `,` + integer + `]}`, never},
		"more allOf parts":                    {`{"allOf":[` + text + `]}`, `{"allOf":[` + text + `,{"maxLength":3}]}`, never},
		"not bars less":                       {`{"not":` + number + `}`, `{"not":` + integer + `}`, always},
		"not bars more":                       {`{"not":` + integer + `}`, `{"not":` + number + `}`, never},
		"annotations":                         {typed("string", `"title":"A","description":"a","default":"a"`), typed("string", `"title":"B","description":"b","default":"b"`), always},
		"Connect's bytes":                     {typed("string", `"connect.type":"bytes"`), typed("number", `"connect.type":"bytes"`), always},
	} {
		for where, nesting := range jsonNestings {
			t.Run(name+" in "+where, func(t *testing.T) {
				old, new := fmt.Sprintf(nesting, tc.old), fmt.Sprintf(nesting, tc.new)
				strict, loose := checked(t, jsonType, Options{}, old, new), checked(t, jsonType, Options{Lenient: true}, old, new)
				if strict.Allows(backward) != (tc.want == always) || loose.Allows(backward) != (tc.want != never) {
					t.Errorf("strict is %v and lenient %v, want %q\n%+v", strict.Allows(backward), loose.Allows(backward), tc.want, strict.Comparisons)
				}
			})
		}
	}
}

func TestJSONConflictsAreFoundAtTheirChange(t *testing.T) {
	const order = `{"type":"object","properties":{"note":{"type":"string","maxLength":%d},
		"lines":{"oneOf":[{"type":"null"},{"type":"array","items":{"properties":{"qty":{"type":%q}}}}]}}}`
	r := checked(t, jsonType, Options{}, fmt.Sprintf(order, 5, "number"), fmt.Sprintf(order, 9, "integer"))
	if got, want := listed(r, backward, forward), "lines[].qty: decimal → long !backward\nnote: declared differently !forward"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
