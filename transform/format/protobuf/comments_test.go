package protobuf

import (
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
)

func TestCommentsAreDocumentationAndNoPartOfTheCanonicalForm(t *testing.T) {
	commented, err := parseDocument(codec.Source{Text: `syntax = "proto3";
		message Parcel {
			// A heading that belongs to no field.

			// Who carries
			// the parcel.
			string courier = 1;
			int64 weight = 2; // In grams.
			/** The sender's
			 * own label. */
			string label = 3;
			string plain = 4;
		}`})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"Who carries the parcel.", "In grams.", "The sender's own label.", ""} {
		if got := commented.types[0].Struct.Fields[i].Doc; got != want {
			t.Errorf("field %d has the documentation %q, want %q", i+1, got, want)
		}
	}
	bare, err := parseDocument(codec.Source{
		Text: `syntax = "proto3"; message Parcel { string courier = 1; int64 weight = 2; string label = 3; string plain = 4; }`,
	})
	if err != nil || bare.Canonical() != commented.Canonical() {
		t.Errorf("comments change the canonical form (%v)", err)
	}
}

func TestCommentsAreReadWhereAnImportIsMissing(t *testing.T) {
	d, err := parseDocument(codec.Source{Text: `syntax = "proto3"; import "rules.proto";
		message Parcel {
			int64 weight = 1 [(rules.range).min = 1]; // In grams.
		}`})
	if err != nil {
		t.Fatal(err)
	}
	if got := d.types[0].Struct.Fields[0].Doc; got != "In grams." {
		t.Errorf("got %q", got)
	}
}
