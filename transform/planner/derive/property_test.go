package derive_test

import (
	"flag"
	"testing"

	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
)

var seeds = flag.Int("seeds", 12, "how many generated schemas to derive from")

func TestGeneratedSchemasGoToEveryFormat(t *testing.T) {
	for seed := range *seeds {
		text := avrotest.Schemas().Example(seed)
		source, err := schema.Parse("AVRO", codec.Source{Name: "source.avsc", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		t.Run("", func(t *testing.T) {
			t.Log(text)
			checkFormats(t, source)
			checkEdits(t, source, 2)
		})
	}
}
