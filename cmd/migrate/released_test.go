package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/pipeline/dlq"
	"github.com/migrate/migrate/pipeline/status"
	"github.com/migrate/migrate/pipeline/verify"
	"github.com/migrate/migrate/pipeline/worker"
)

// TestReleased runs testdata/released/*.txtar, which hold what released versions stored and printed.
// Add to their files and never edit them; -update leaves them alone. These scripts also have:
//
//	restore TOPIC FILE   write a file of [storedRecord] lines, with each <id of NAME> as the id of that topic here
//	keeps FILE           require that the JSON on stdout has each key of the file, with its type
//	replace FILE OLD NEW OUT   write an edited copy of a file
func TestReleased(t *testing.T) {
	params := scriptParams(t, upgradedScripts(t))
	params.Cmds["restore"] = clusterCommand(2, (*scriptCluster).restore)
	params.Cmds["keeps"] = keeps
	testscript.Run(t, params)
}

// upgradeSteps are the edits that docs/changelog.md asks of a user's script, by the script that needs them.
var upgradeSteps = map[string]*strings.Replacer{
	// It finishes a job whose target holds a forged copy.
	"json_output.txtar": strings.NewReplacer(" --finish --execute", " --finish --accept-faults --execute"),
}

// upgradedScripts returns a folder of the released scripts, after those steps.
func upgradedScripts(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/released")); err != nil {
		t.Fatal(err)
	}
	for name, step := range upgradeSteps {
		path := filepath.Join(dir, name)
		script, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(step.Replace(string(script))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

type storedRecord struct {
	Partition  int32
	Timestamp  int64
	Key, Value *string // absent is null
	Headers    [][2]string
}

func (c *scriptCluster) restore(args []string) {
	topics, err := c.kafka.Admin.ListTopics(context.Background())
	c.Check(err)
	text := c.ReadFile(args[1])
	for name, topic := range topics {
		text = strings.ReplaceAll(text, "<id of "+name+">", base64.StdEncoding.EncodeToString(topic.ID[:]))
	}
	for line := range strings.Lines(text) {
		var stored storedRecord
		c.Check(json.Unmarshal([]byte(line), &stored))
		r := &kgo.Record{
			Topic: args[0], Partition: stored.Partition, Timestamp: time.UnixMilli(stored.Timestamp),
			Key: bytesOf(stored.Key), Value: bytesOf(stored.Value),
		}
		for _, h := range stored.Headers {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: h[0], Value: []byte(h[1])})
		}
		c.kafka.Produce(r)
	}
}

func bytesOf(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}

func replace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 4 || !strings.Contains(ts.ReadFile(args[0]), args[1]) {
		ts.Fatalf("usage: replace FILE OLD NEW OUT, with a file that holds OLD")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[3]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o600))
}

func keeps(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: keeps FILE")
	}
	lost, err := lostKeys([]byte(ts.ReadFile(args[0])), []byte(ts.ReadFile("stdout")))
	ts.Check(err)
	if len(lost) > 0 {
		ts.Fatalf("the output no longer has what %s has:\n%s", args[0], strings.Join(lost, "\n"))
	}
}

// lostKeys lists the paths in one JSON value that another lacks, or has with another type.
func lostKeys(releasedJSON, nowJSON []byte) ([]string, error) {
	var released, now any
	if err := errors.Join(json.Unmarshal(releasedJSON, &released), json.Unmarshal(nowJSON, &now)); err != nil {
		return nil, err
	}
	lost := map[string]bool{}
	eachTypedPath("", released, func(path string) { lost[path] = true })
	eachTypedPath("", now, func(path string) { delete(lost, path) })
	// A job with nothing to warn of has an empty list. TestReleasedKeysOfFullReports pins the type of its elements.
	if object, ok := now.(map[string]any); ok && reflect.DeepEqual(object["warnings"], []any{}) {
		delete(lost, ".warnings[] string")
	}
	return slices.Sorted(maps.Keys(lost)), nil
}

func eachTypedPath(path string, value any, visit func(string)) {
	visit(fmt.Sprintf("%s %T", path, value))
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			eachTypedPath(path+"."+key, member, visit)
		}
	case []any:
		for _, element := range value {
			eachTypedPath(path+"[]", element, visit)
		}
	}
}

// Some keys show only in rare states, which no script brings about. So each report is also printed with every field set.
func TestReleasedKeysOfFullReports(t *testing.T) {
	var reports struct {
		Check   checkReport    `json:"check"`
		Plan    planReports    `json:"plan"`
		Run     worker.Result  `json:"run"`
		Status  status.Report  `json:"status"`
		DLQ     dlq.Report     `json:"dlq"`
		Verify  verify.Report  `json:"verify"`
		Cutover cutover.Report `json:"cutover"`
	}
	fill(reflect.ValueOf(&reports).Elem())
	printed, printErr := json.Marshal(reports)
	stored, readErr := os.ReadFile("testdata/released/full_reports.json")
	lost, err := lostKeys(stored, printed)
	if err := errors.Join(printErr, readErr, err); err != nil || len(lost) > 0 {
		t.Errorf("lost %q: %v", lost, err)
	}
}

// fill sets all that is exported to a value that JSON does not omit.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
	case v.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fill(member)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.String:
		v.SetString("text")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func TestReleasedOutputMayOnlyGainKeys(t *testing.T) {
	lost, err := lostKeys(
		[]byte(`{"kept": true, "gone": "", "list": [{"count": 1}]}`),
		[]byte(`{"kept": false, "added": "", "list": [{"count": "1"}]}`))
	if want := []string{".gone string", ".list[].count float64"}; err != nil || !slices.Equal(lost, want) {
		t.Errorf("got %q, %v; want %q", lost, err, want)
	}
}
