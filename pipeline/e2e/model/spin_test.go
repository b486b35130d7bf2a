//go:build e2e

package model

import (
	"embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

//go:embed *.pml
var sources embed.FS

var trace = flag.Bool("steps", false, "print the steps that lead to each broken property")

// macros are the values given to a model. Those left out are 0.
type macros map[string]int

var (
	macroName  = regexp.MustCompile(`\b[A-Z][A-Z_]+\b`)
	definition = regexp.MustCompile(`#define (\w+)`)
	violation  = regexp.MustCompile(`assertion violated (.*) \(at depth`)
	stored     = regexp.MustCompile(`(\d+) states, stored`)
	cutShort   = regexp.MustCompile(`Search not completed|search depth too small|out of memory|MEMLIM`)
)

// parameters lists the names in capitals that the models use and do not define.
func parameters(t *testing.T) map[string]bool {
	t.Helper()
	files, err := sources.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, file := range files {
		content, err := sources.ReadFile(file.Name())
		if err != nil {
			t.Fatal(err)
		}
		text.Write(content)
	}
	code := regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(text.String(), "")
	names := map[string]bool{}
	for _, name := range macroName.FindAllString(code, -1) {
		names[name] = true
	}
	for _, match := range definition.FindAllStringSubmatch(code, -1) {
		delete(names, match[1])
	}
	return names
}

// search returns the first property that the model breaks, or "" if a complete search finds none.
// Any other outcome fails the test.
func search(t *testing.T, file string, values macros) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, sources); err != nil {
		t.Fatal(err)
	}
	run := func(command ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "nice", command...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v (these tests need spin and gcc)\n%s", command[0], err, output)
		}
		return string(output)
	}

	known := parameters(t)
	for name := range values {
		if !known[name] {
			t.Fatalf("no model has the macro %s", name)
		}
	}
	spin := []string{"spin"}
	for name := range known {
		spin = append(spin, fmt.Sprintf("-D%s=%d", name, values[name]))
	}
	run(append(spin, "-a", file)...)
	run("gcc", "-w", "-O0", "-DSAFETY", "-DMEMLIM=900", "-o", "pan", "pan.c")
	// With -E a process may block for good, as one that is dead or fenced does.
	report := run("./pan", "-E", "-m10000", "-w22")

	if match := violation.FindStringSubmatch(report); match != nil {
		if *trace {
			// The steps of the included files are Kafka's bookkeeping, and would drown the rest.
			for step := range strings.Lines(run(append(spin, "-t", "-p", file)...)) {
				if strings.Contains(step, file) || strings.HasPrefix(step, "spin:") {
					t.Log(strings.TrimSpace(step))
				}
			}
		}
		return match[1]
	}
	states := stored.FindStringSubmatch(report)
	if states == nil || cutShort.MatchString(report) || !strings.Contains(report, "errors: 0\n") {
		t.Fatalf("the search was not complete:\n%s", report)
	}
	t.Logf("%s states", states[1])
	return ""
}
