package jsonschema

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
)

func FuzzRead(f *testing.F) {
	for _, seed := range append([]string{order, `{"id":1,"id":2}`, `{"id":-0e-0,"note":"\ud800\u0041"}`, `[[`}, someScalars...) {
		f.Add(seed)
	}
	anything, r := mustParse(f, `{}`), mustParse(f, orderSchema)
	f.Fuzz(func(t *testing.T, record string) {
		_, _, err := read(anything, record)
		stricter := strings.Contains(errorText(err), "two members") || strings.Contains(errorText(err), "levels deep")
		if valid := json.Valid([]byte(record)) && utf8.ValidString(record); (err == nil) != valid && !stricter {
			t.Fatalf("encoding/json says valid is %v; got %v", valid, err)
		}
		compareReads(t, r, record)
		_, decodeErr := datum.Decode(Format, r, []byte(record))
		tree, ref, err := read(r, record)
		if err != nil {
			if decodeErr == nil {
				t.Fatalf("decoded, though reading gives %v", err)
			}
			return
		}
		takeApart(tree, ref, r.typ)
		if out, err := r.Write(nil, tree, ref); err == nil && !reflect.DeepEqual(unmarshal(t, string(out)), unmarshal(t, record)) {
			t.Fatalf("became %s", out)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		orderSchema, `{"$ref":"#"}`, `{"anyOf":[{"$ref":"r"},{"items":{"$ref":"#"}}],"default":[]}`,
		`{` + draft2020 + `,"$dynamicAnchor":"n","properties":{"a":{"$dynamicRef":"#n","default":{}}},"unevaluatedProperties":false}`,
	} {
		f.Add(seed, order)
	}
	f.Fuzz(func(t *testing.T, text, record string) {
		Format.Imports(text)
		doc, err := Format.Parse(codec.Source{Text: text, Refs: []codec.Source{{Name: "r", Text: orderSchema}}})
		if err != nil {
			return
		}
		r := doc.(*document).root
		_, readErr := datum.Decode(Format, r, []byte(record))
		if writeErr := write(r, record); !json.Valid([]byte(record)) && (readErr == nil || writeErr == nil) {
			t.Fatalf("text that is not JSON passed: reading gives %v, writing %v", readErr, writeErr)
		}
	})
}
