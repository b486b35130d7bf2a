package load_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/load"
)

// released holds plans as users have them. Add to it, and never edit it: with another hash a running job
// refuses its own plan, and with other bytes verify finds faults in a sound copy.
const released = "testdata/released"

// pinnedPlan is what a released plan must do. The Avro bytes are fastavro's.
type pinnedPlan struct {
	Hash     string
	Schemas  map[uint32]string // the source's files, by registry id
	Subjects map[string]uint32 // the registry's id for each output
	Records  []struct {
		Name       string
		Key, Value hexBytes
		Want       pinnedOutcome
	}
}

type pinnedOutcome struct {
	Key, Value  hexBytes
	Filtered    bool
	FailedField string `json:"failed_field"`
}

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

func (b hexBytes) String() string { return hex.EncodeToString(b) }

func TestReleasedPlansKeepTheirHashAndBytes(t *testing.T) {
	for _, name := range []string{"avro", "protobuf", "json"} {
		t.Run(name, func(t *testing.T) {
			var pinned pinnedPlan
			text, err := os.ReadFile(filepath.Join(released, name+".pinned.json"))
			if err := errors.Join(err, json.Unmarshal(text, &pinned)); err != nil || len(pinned.Records) == 0 {
				t.Fatalf("%d records: %v", len(pinned.Records), err)
			}
			runner := pinned.load(t, filepath.Join(released, name+".yaml"))
			for _, r := range pinned.Records {
				result, err := runner.Apply(t.Context(), &transcode.Record{Key: r.Key, Value: r.Value})
				got := pinnedOutcome{Key: result.Key, Value: result.Value}
				if result.Filtered {
					got = pinnedOutcome{Filtered: true}
				}
				if failure, ok := errors.AsType[*transcode.RecordError](err); ok {
					got = pinnedOutcome{FailedField: failure.Field}
				} else if err != nil {
					t.Fatalf("%s: %v", r.Name, err)
				}
				if !reflect.DeepEqual(got, r.Want) {
					t.Errorf("%s: %v\n got %+v\nwant %+v", r.Name, err, got, r.Want)
				}
			}
		})
	}
}

func (p pinnedPlan) load(t *testing.T, path string) *transcode.Runner {
	t.Helper()
	plan, err := load.File(path)
	if err != nil {
		t.Fatal(err)
	}
	if !plan.Ready() {
		t.Fatalf("the plan is not ready: %v", plan.Findings)
	}
	if plan.Hash() != p.Hash {
		t.Errorf("the hash is %s, and was released as %s", plan.Hash(), p.Hash)
	}
	binding := transcode.Binding{Lookup: func(_ context.Context, id framing.ID) (*schema.Schema, error) {
		return schema.ReadFile(filepath.Join(released, p.Schemas[id.Number]))
	}}
	for _, output := range plan.Outputs() {
		id, ok := p.Subjects[output.Subject]
		if !ok {
			t.Errorf("the subject %s is not among those released: %v", output.Subject, p.Subjects)
		}
		binding.OutputIDs = append(binding.OutputIDs, id)
	}
	program, err := transcode.Compile(plan, binding)
	if err != nil {
		t.Fatal(err)
	}
	return program.NewRunner()
}
