//go:build e2e

package judge

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
	"github.com/migrate/migrate/transform/compat"
	"github.com/migrate/migrate/transform/format/schema"
)

const pairsPerLibrary = 4000

//go:embed pom.xml
var pom []byte

type pair struct {
	Old string `json:"old"`
	New string `json:"new"`
	// theirs holds the library's reason for refusing, or "", by rule set.
	theirs map[string]string
}

func TestAvroVerdictsAreApacheAvros(t *testing.T) {
	t.Parallel()
	compare(t, judged(t, "avro"), []string{"backward", "forward"}, func(string, pair, *compat.Report) string { return "" })
}

func TestIcebergVerdictsAreIcebergs(t *testing.T) {
	t.Parallel()
	compare(t, judged(t, "iceberg"), []string{"iceberg", "iceberg-v3"}, documentedDifference)
}

// specOnly matches the library's refusal of promotions that version 3 of the specification allows.
var specOnly = regexp.MustCompile(`Cannot change column type: \S+ (date -> timestamp(_ns)?$|unknown -> )|no way to turn unknown`)

// documentedDifference names the reason, of those in docs/check.md, for which we may differ from Iceberg's library.
func documentedDifference(rules string, p pair, ours *compat.Report) string {
	switch {
	case rules == "iceberg-v3" && ours.Allows(rules) && specOnly.MatchString(p.theirs[rules]):
		return "a promotion that only the specification has"
	case slices.ContainsFunc(ours.Comparisons[0].Changes, func(c compat.Change) bool { return c.Guess }):
		return "a guessed rename or move"
	}
	return ""
}

func compare(t *testing.T, pairs []pair, ruleSets []string, excuse func(string, pair, *compat.Report) string) {
	counts := map[string]map[string]int{}
	for _, rules := range ruleSets {
		counts[rules] = map[string]int{}
	}
	for _, p := range pairs {
		ours, err := compat.Check([]*schema.Schema{parse(t, p.Old)}, parse(t, p.New), compat.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for rules, reason := range p.theirs {
			outcome := map[bool]string{true: "both allow", false: "both refuse"}[reason == ""]
			if ours.Allows(rules) != (reason == "") {
				outcome = excuse(rules, p, ours)
			}
			if counts[rules][outcome]++; outcome == "" && counts[rules][outcome] <= 3 {
				t.Errorf("%s: the library says %q, and we %+v\nold: %s\nnew: %s", rules, reason, ours.Comparisons[0].Changes, p.Old, p.New)
			}
		}
	}
	for _, rules := range ruleSets {
		t.Logf("%s: %v", rules, counts[rules])
		if rarer := min(counts[rules]["both allow"], counts[rules]["both refuse"]); rarer < len(pairs)/5 {
			t.Errorf("%s: only %d of %d pairs have the rarer verdict", rules, rarer, len(pairs))
		}
	}
}

func parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	schema, err := schema.ParseText(schema.Text{Text: text})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return schema
}

// judged generates pairs, and has a library judge them all in one JVM.
func judged(t *testing.T, library string) []pair {
	classPath, err := toolcache.Jars(t.Context(), "judge", pom)
	if err != nil {
		t.Fatal(err)
	}
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), tabular: library == "iceberg"}
	var pairs []pair
	var stdin, stderr bytes.Buffer
	for lines := json.NewEncoder(&stdin); len(pairs) < pairsPerLibrary; {
		var p pair
		if p.Old, p.New = g.pair(); p.Old == p.New {
			continue
		}
		if pairs = append(pairs, p); lines.Encode(p) != nil {
			t.Fatalf("cannot encode %v", p)
		}
	}
	cmd := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, "Judge.java", library)
	cmd.Stdin, cmd.Stderr = &stdin, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("Judge.java: %v\n%s", err, &stderr)
	}
	lines := json.NewDecoder(bytes.NewReader(stdout))
	for i := range pairs {
		if err := lines.Decode(&pairs[i].theirs); err != nil {
			t.Fatalf("verdict %d: %v", i, err)
		}
	}
	return pairs
}
