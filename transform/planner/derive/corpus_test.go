package derive_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	hamba "github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/derive"
	"github.com/migrate/migrate/transform/planner/draft"
)

// eachSchema runs a test on the schemas in testdata, and on those of MIGRATE_CORPUS.
func eachSchema(t *testing.T, test func(*testing.T, *schema.Schema)) {
	for _, dir := range slices.DeleteFunc([]string{"testdata", os.Getenv("MIGRATE_CORPUS")}, func(dir string) bool { return dir == "" }) {
		files := 0
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if slices.Contains([]string{".avsc", ".proto", ".json"}, filepath.Ext(path)) {
				files++
				t.Run(strings.TrimPrefix(path, dir+"/"), func(t *testing.T) { test(t, read(t, path)) })
			}
			return err
		})
		if err != nil || files == 0 {
			t.Fatalf("%d schemas in %s: %v", files, dir, err)
		}
	}
}

// records returns made-up records that a plan with no change carries.
func records(t *testing.T, source *schema.Schema) (carried []any) {
	t.Helper()
	same, err := drafted(t, derive.Request{}, false, source)
	if err != nil {
		t.Fatal(err)
	}
	for seed, depth := range []int{0, 2, 3, 3} {
		record := madeUp(typeOf(t, source), seed, depth)
		if _, err := migrated(same, record); err == nil {
			carried = append(carried, record)
		}
	}
	return carried
}

// checkPlan requires a plan that is ready, and that carries the records.
func checkPlan(t *testing.T, what any, d *draft.Draft, records []any) {
	t.Helper()
	if !d.Plan.Ready() {
		t.Errorf("%v: the plan is not ready:\n%s", what, findings(d, finding.Error, finding.Review))
		return
	}
	for _, record := range records {
		if _, err := migrated(d, record); err != nil {
			t.Errorf("%v: %v", what, err)
			return
		}
	}
}

func loadsInHamba(text string) error {
	_, err := hamba.ParseWithCache(text, "", &hamba.SchemaCache{})
	return err
}

var keepsIt = regexp.MustCompile(`# (each of its branches has a field|its JSON is kept)`)

func TestEverySchemaGoesToEveryFormat(t *testing.T) {
	eachSchema(t, checkFormats)
}

func checkFormats(t *testing.T, source *schema.Schema) {
	records := records(t, source)
	for _, format := range derive.Formats() {
		d, err := drafted(t, derive.Request{Format: format}, false, source)
		if err != nil {
			t.Errorf("%s: %v", format, err)
			continue
		}
		// What a format cannot keep is one question about the entry. No step is a guess.
		if !d.Plan.Ready() && d.Plan.Valid() && strings.Count(d.Text, "review:") == 1 && d.Plan.File.Values[0].Review.IsSet() {
			t.Logf("%s: %s", format, findings(d, finding.Review))
			d, _ = drafted(t, derive.Request{Format: format}, true, source)
		}
		checkPlan(t, format, d, records)
		for _, s := range d.Plan.File.Values[0].Steps {
			if s.Op == planfile.Add || s.Op == planfile.Drop && !keepsIt.MatchString(strings.Split(d.Text, "\n")[s.Path.Pos.Line-1]) {
				t.Errorf("%s: the plan has %s: %s", format, s.Op, s.Path.Value)
			}
		}
		if d.Plan.Valid() && format == "avro" && source.Format.Info().Name != "Avro" {
			if err := loadsInHamba(targetText(d)); err != nil {
				t.Errorf("hamba refuses it: %v", err)
			}
		}
	}
}

type namedField struct {
	path fieldpath.Path
	*model.Field
}

// someFields lists fields at all depths, but few of each record.
func someFields(t *model.Type, at fieldpath.Path, perRecord int) (fields []namedField) {
	if len(at.Segments) > 3 {
		return nil
	}
	switch t.Kind {
	case model.Record:
		for _, f := range t.Struct.Fields[:min(len(t.Struct.Fields), perRecord)] {
			path := at.Child(fieldpath.Segment{Name: f.Name})
			fields = slices.Concat(fields, []namedField{{path, f}}, someFields(f.Type, path, 2))
		}
	case model.Array:
		return someFields(t.Elem, at.Child(fieldpath.Segment{Kind: fieldpath.Element}), perRecord)
	case model.Map:
		return someFields(t.Elem, at.Child(fieldpath.Segment{Kind: fieldpath.MapValue}), perRecord)
	case model.Union:
		for _, branch := range t.Branches[:min(len(t.Branches), 3)] {
			fields = append(fields, someFields(branch, at.Child(fieldpath.Segment{Kind: fieldpath.Branch, Name: branch.BranchName()}), 2)...)
		}
	default:
	}
	return fields
}

func TestEveryFieldCanBeChangedInItsOwnFormat(t *testing.T) {
	most := 4
	if os.Getenv("MIGRATE_CORPUS") != "" {
		most = 25
	}
	eachSchema(t, func(t *testing.T, source *schema.Schema) { checkEdits(t, source, most) })
}

// checkEdits makes each kind of change to some fields, from all over the schema.
func checkEdits(t *testing.T, source *schema.Schema, most int) {
	records := records(t, source)
	hambaLoadsSource := source.Format.Info().Name == "Avro" && loadsInHamba(source.Source.Text) == nil
	fields := someFields(typeOf(t, source), fieldpath.Path{}, 30)
	for i := 0; i < len(fields); i += 1 + len(fields)/most {
		f := fields[i]
		path, segments := f.path.String(), f.path.Segments
		beside := fieldpath.Path{Segments: segments[:len(segments)-1]}.Child(fieldpath.Segment{Name: "zz"}).String()
		requests := []derive.Request{
			{Renames: []string{path + "=" + beside}},
			{Renames: []string{path + "=" + beside + ".inside"}},
			{Drops: []string{path}, Adds: []string{beside + ":decimal(5,2)=1.50"}},
		}
		if !slices.ContainsFunc(segments, fieldpath.Segment.Repeats) && len(segments) > 1 && segments[0].Kind == fieldpath.Field {
			requests = append(requests, derive.Request{Renames: []string{path + "=zz"}})
		}
		if f.Type.IsScalar() && f.Type.Kind != model.Bytes {
			requests = append(requests, derive.Request{Casts: []string{path + "=string"}})
		}
		for _, r := range requests {
			d, err := drafted(t, r, false, source)
			if err != nil {
				t.Errorf("%v: %v", r, err)
				continue
			}
			checkPlan(t, r, d, records)
			if d.Plan.Valid() && hambaLoadsSource {
				if err := loadsInHamba(targetText(d)); err != nil {
					t.Errorf("%v: hamba refuses it: %v", r, err)
				}
			}
		}
	}
}
