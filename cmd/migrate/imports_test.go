package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/migrate/migrate/"

// importRule bars some imports from the files of a folder. Paths of this module are given without its name.
type importRule struct {
	reason     string
	folder     string // "" is everywhere
	barred     []string
	except     []string // folders
	spareTests bool
}

var importRules = []importRule{
	{
		reason: "transform is pure: no network, no Kafka, no registry",
		folder: "transform", spareTests: true,
		barred: []string{"net/http", "net/rpc", "crypto/tls", "os/exec", "github.com/twmb/franz-go"},
	},
	{reason: "transform is the lowest layer", folder: "transform", barred: []string{"pipeline", "cmd"}},
	{reason: "flags and rendering belong to cmd", folder: "pipeline", barred: []string{"cmd", "github.com/spf13"}},
	{reason: "a job is below the verbs", folder: "pipeline/job", barred: verbs, spareTests: true},
	{reason: "Kafka's topics know nothing of jobs", folder: "pipeline/kafka", barred: append([]string{"pipeline/job"}, verbs...), spareTests: true},
	verbRule("preflight"), verbRule("dryrun"), verbRule("status"), verbRule("dlq"), verbRule("verify"),
	verbRule("worker", "pipeline/preflight"), verbRule("cutover", "pipeline/verify"),
	{
		reason: "the command reaches Kafka through pipeline",
		folder: "cmd/migrate", spareTests: true,
		barred: []string{"github.com/twmb/franz-go"},
	},
	{
		reason: "hamba is archived: it parses schemas behind one package, and is otherwise only an oracle",
		barred: []string{"github.com/hamba/avro"}, except: []string{"transform/format/avro", "cmd/bench"}, spareTests: true,
	},
	{
		reason: "the soak judges the binary with none of its code",
		folder: "cmd/soak",
		barred: []string{"transform", "pipeline/kafka", "pipeline/job", "pipeline/worker", "pipeline/verify"},
	},
	{reason: "test support stays out of the product", barred: testSupport, except: []string{"cmd/bench", "cmd/soak"}, spareTests: true},
}

var verbs = []string{
	"pipeline/preflight", "pipeline/dryrun", "pipeline/worker", "pipeline/status", "pipeline/dlq", "pipeline/verify", "pipeline/cutover",
}

func verbRule(name string, allowed ...string) importRule {
	others := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return slices.Contains(allowed, verb) })
	return importRule{reason: "what the verbs share belongs in job", folder: "pipeline/" + name, barred: others, spareTests: true}
}

// testSupport are the packages that count as tests.
var testSupport = []string{"pipeline/e2e", "pipeline/internal/testcluster", "pipeline/internal/testjob"}

func within(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return root == "" || name == root || strings.HasPrefix(name, root+"/")
	})
}

// brokenRules returns the reasons why a file may not import a package.
func brokenRules(file, imported string) (reasons []string) {
	isTest := strings.HasSuffix(file, "_test.go") || within(file, testSupport...)
	for _, r := range importRules {
		applies := within(file, r.folder) && !within(file, r.except...) && (!r.spareTests || !isTest)
		if applies && within(strings.TrimPrefix(imported, module), r.barred...) {
			reasons = append(reasons, r.reason)
		}
	}
	return reasons
}

func TestImportsFollowTheLayout(t *testing.T) {
	root, folders := os.DirFS("../.."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || path.Ext(file) != ".go" {
			return err
		}
		folders[path.Dir(file)] = true
		parsed, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			for _, reason := range brokenRules(file, imported) {
				t.Errorf("%s imports %s, but %s", file, imported, reason)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range importRules {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(folders)), func(folder string) bool { return within(folder, r.folder) }) {
			t.Errorf("a rule names %s, where there is no Go file", r.folder)
		}
	}
}

func TestImportRulesTellRightFromWrong(t *testing.T) {
	for _, tc := range []struct {
		file, imported string
		allowed        bool
	}{
		{"transform/engine/cast/cast.go", "net/http", false},
		{"transform/plan/plan_test.go", module + "pipeline/sandbox", false},
		{"transform/engine/program/run.go", "github.com/hamba/avro/v2", false},
		{"transform/engine/program/run_test.go", "github.com/hamba/avro/v2", true},
		{"transform/format/avro/parse.go", "github.com/hamba/avro/v2", true},
		{"cmd/migrate/run.go", module + "pipeline/e2e/localkafka", false},
		{"pipeline/status/status.go", module + "pipeline/preflight", false},
		{"pipeline/worker/worker.go", module + "pipeline/preflight", true},
	} {
		if reasons := brokenRules(tc.file, tc.imported); (len(reasons) == 0) != tc.allowed {
			t.Errorf("%s importing %s: broken rules %q, want allowed = %v", tc.file, tc.imported, reasons, tc.allowed)
		}
	}
}
