package avro_test

import (
	"errors"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/codec"
)

func FuzzRead(f *testing.F) {
	f.Add(orderSchema, order(f))
	f.Add(debezium("string", "time.Interval"), avroString("P1Y2M3DT4H5M6.78S"))
	for _, c := range malformedRecords {
		f.Add(c.schema, unhex(f, c.payload))
	}
	for seed := range 30 {
		text := avrotest.Records("R").Example(seed)
		oracle := oracleFor(f, text)
		f.Add(text, oracle.EncodeInBlocks(oracle.Values().Example(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		if _, err := avro.Format.Parse(codec.Source{Text: text}); err != nil {
			return
		}
		root := parse(t, text)
		want, err := datum.Decode(avro.Format, root, payload)
		if err != nil {
			if _, ok := errors.AsType[*codec.DataError](err); !ok {
				t.Fatalf("the error %v is a %[1]T", err)
			}
			return
		}
		got, err := datum.Decode(avro.Format, root, rewrite(t, root, root, payload, true))
		expectValue(t, got, err, want)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(orderSchema)
	f.Add(commented)
	for _, c := range malformedSchemas {
		f.Add(c.text)
	}
	for _, c := range fieldDefaults {
		f.Add(withDefault(c.schema, c.json))
	}
	f.Fuzz(func(t *testing.T, text string) {
		imports := avro.Format.Imports(text)
		doc, err := avro.Format.Parse(codec.Source{Text: text})
		if err != nil {
			if place, ok := errors.AsType[*codec.SyntaxError](err); !ok || place.Line < 1 || place.Column < 1 {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		if len(imports) > 0 {
			t.Fatalf("it parsed without %q", imports)
		}
		if !avro.Format.SameEncoding(typeOf(t, text), typeOf(t, doc.Canonical())) {
			t.Fatalf("the canonical form is another schema: %s", doc.Canonical())
		}
	})
}
