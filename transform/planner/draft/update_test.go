package draft_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/planner/draft"
)

func planToUpdate(t *testing.T) (path string, v1 *schema.Schema) {
	t.Helper()
	v1 = draftRecord(t, "R", "id:long", "qty:int")
	in := draftInput(t, []*schema.Schema{v1}, []*schema.Schema{draftRecord(t, "R", "id:long", "count:int")})
	draftAndWrite(t, in)
	return in.File, v1
}

const editedPlan = `# Geprüft.
version: 1
name: b
source: {topic: a}
target: {topic: b}
value:
  from:
    - job/source-1.avsc   # the first
  to: job/target.avsc
  steps:
    - set: count
      expr: "qty * 2"   # pairs
    - drop: qty

on_error: dead_letter
`

func TestUpdateKeepsEditsLineEndingsAndEncoding(t *testing.T) {
	want := strings.NewReplacer(
		"# the first\n", "# the first\n    - job/source-2.avsc\n",
		"- drop: qty\n", "- drop: qty\n    - drop: gift  # loses data\n"+
			"      review: it is new in the source, and would be lost; to keep it, add it to job/target.avsc in place of this step; delete this line to confirm\n").Replace(editedPlan)
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "with a BOM": unicode.UTF8BOM, "UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		save := func(text string) string {
			saved, _ := e.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return saved
		}
		path, v1 := planToUpdate(t)
		if err := os.WriteFile(path, []byte(save(editedPlan)), 0o600); err != nil {
			t.Fatal(err)
		}
		var in draft.Schemas
		in.Value.From = []*schema.Schema{v1, draftRecord(t, "R", "id:long", "qty:int", "gift:boolean")}
		for _, wantFiles := range [][]string{{"job.yaml", "job/source-2.avsc"}, nil} {
			d, err := draft.Update(path, in)
			if written := writeDraft(t, d, err); !slices.Equal(written, wantFiles) {
				t.Errorf("%s: wrote %v", name, written)
			}
			if got, _ := os.ReadFile(path); string(got) != save(want) {
				t.Errorf("%s: got\n%s", name, d.Text)
			}
		}
	}
}

func TestUpdateTakesANewTargetIntoANewFile(t *testing.T) {
	path, _ := planToUpdate(t)
	var in draft.Schemas
	in.Value.To = []*schema.Schema{draftRecord(t, "R", "id:string", "count:int")}
	d, err := draft.Update(path, in)
	if written := writeDraft(t, d, err); !slices.Equal(written, []string{"job.yaml", "job/target-2.avsc"}) || !strings.Contains(d.Text, "- cast: id") {
		t.Errorf("wrote %v:\n%s", written, d.Text)
	}
}

func TestUpdateLeavesAPlanThatWasEditedMeanwhile(t *testing.T) {
	path, _ := planToUpdate(t)
	var in draft.Schemas
	in.Value.From = []*schema.Schema{draftRecord(t, "R", "id:int", "qty:int")}
	d, err := draft.Update(path, in)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(editedPlan), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = d.Write()
	got, _ := os.ReadFile(path)
	_, leftOver := os.Stat(strings.TrimSuffix(path, ".yaml") + "/source-2.avsc")
	if err == nil || string(got) != editedPlan || leftOver == nil {
		t.Errorf("error %v, new schema file %v, plan\n%s", err, leftOver, got)
	}
}
