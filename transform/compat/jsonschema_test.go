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
		"items become a tuple":                {typed("array", `"items":`+text), typed("array", `"items":[`+text+`]`), never},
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

// The registry compares keywords as they are written, and reads the later drafts with another library.
func TestJSONSchemaVerdictsFollowTheRegistryWhereMeaningDoesNot(t *testing.T) {
	const (
		text, integer = `{"type":"string"}`, `{"type":"integer"}`
		array, object = `{"type":"array",`, `{"type":"object",`
		nullable      = `{"type":["string","null"],"maxLength":3`
		toText        = `{"$ref":"#/$defs/Text"}`
		a             = `"properties":{"a":` + text + `}`
		definitions   = `"$defs":{"Text":` + text + `,"Alias":` + toText + `,"Count":` + integer + `,"Other":{"$ref":"#/$defs/Count"}}`
	)
	const (
		never   = ""
		lenient = "lenient"
		always  = "strict lenient"
	)
	for name, tc := range map[string]struct{ old, new, draft7, draft2020 string }{
		"additionalItems barred with no tuple":  {`{"type":"array"}`, array + `"additionalItems":false}`, never, always},
		"additionalItems retyped with no tuple": {`{"additionalItems":` + text + `}`, `{"additionalItems":` + integer + `}`, never, always},
		"empty additionalProperties added":      {object + a + `}`, object + a + `,"additionalProperties":{}}`, lenient, lenient},
		"additionalProperties true added":       {object + a + `}`, object + a + `,"additionalProperties":true}`, always, always},
		"empty items added":                     {`{"type":"array"}`, array + `"items":{}}`, never, never},
		"items true added":                      {`{"type":"array"}`, array + `"items":true}`, never, always},
		"minLength 0 added":                     {text, `{"type":"string","minLength":0}`, never, never},
		"minItems 0 added":                      {`{"type":"array"}`, array + `"minItems":0}`, never, never},
		"minProperties 0 added":                 {`{"type":"object"}`, object + `"minProperties":0}`, never, never},
		"contains added":                        {`{"type":"array"}`, array + `"contains":{}}`, always, never},
		"items become prefixItems":              {array + `"items":` + text + `}`, array + `"prefixItems":[` + text + `]}`, always, never},
		"empty dependency schema added":         {`{"type":"object"}`, object + `"dependencies":{"a":{}},"dependentSchemas":{"a":{}}}`, never, never},
		"keyword for another type added":        {text, `{"type":"string","minimum":1}`, never, never},
		"format added to anything":              {`{}`, `{"format":"email"}`, never, always},
		"format added to a nullable string":     {nullable + `}`, nullable + `,"format":"email"}`, always, never},
		"1 becomes 1.0":                         {`{"const":1}`, `{"const":1.0}`, never, never},
		"members of a const reordered":          {`{"enum":[{"a":1,"b":2}]}`, `{"enum":[{"b":2,"a":1}]}`, always, always},
		"closed by unevaluatedProperties":       {object + a + `}`, object + a + `,"unevaluatedProperties":false}`, always, lenient},
		"empty unevaluatedItems added":          {`{"type":"array"}`, array + `"unevaluatedItems":{}}`, always, never},
		"reference to a reference inlined":      {`{"$ref":"#/$defs/Alias"}`, text, never, never},
		"required, with a default beside $ref": {
			`{"properties":{"a":` + toText + `}}`, `{"properties":{"a":{"$ref":"#/$defs/Text","default":""}},"required":["a"]}`, never, never,
		},
		"required, with a default of null": {
			`{"properties":{"a":{}}}`, `{"properties":{"a":{"default":null}},"required":["a"]}`, always, never,
		},
		"added under unevaluatedProperties": {
			object + `"unevaluatedProperties":false}`, object + a + `,"unevaluatedProperties":false}`, lenient, always,
		},
		"added under unevaluatedProperties that a comment hides": {
			object + `"$comment":"","unevaluatedProperties":false}`, object + a + `,"$comment":"","unevaluatedProperties":false}`, lenient, lenient,
		},
		"a branch's enum removed": {
			`{"oneOf":[{"type":"null"},{"type":"string","enum":["a"]}]}`, `{"oneOf":[{"type":"null"},` + text + `]}`, always, never,
		},
		// The registry accepts these without looking, though the reader cannot read the writer's records.
		"retyped behind two references": {`{"$ref":"#/$defs/Alias"}`, `{"$ref":"#/$defs/Other"}`, never, never},
		"closed where a comment hides it": {
			object + a + `}`, object + a + `,"$comment":"","unevaluatedProperties":false}`, always, lenient,
		},
	} {
		for dialect, want := range map[string]string{"http://json-schema.org/draft-07/schema#": tc.draft7, "https://json-schema.org/draft/2020-12/schema": tc.draft2020} {
			document := func(property string) string {
				return `{"$schema":"` + dialect + `","type":"object","properties":{"x":` + property + `},` + definitions + `}`
			}
			strict := checked(t, jsonType, Options{}, document(tc.old), document(tc.new)).Allows(backward)
			loose := checked(t, jsonType, Options{Lenient: true}, document(tc.old), document(tc.new)).Allows(backward)
			if strict != (want == always) || loose != (want != never) {
				t.Errorf("%s, in %s: strict is %v and lenient %v, want %q", name, dialect, strict, loose, want)
			}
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
