//go:build e2e

package e2e

import (
	"encoding/json"
)

// requireReports checks the counts that status, verify and cutover give for a job whose workers have stopped.
func (j *liveJob) requireReports(want expectation, seen repeats) {
	j.t.Helper()
	j.requireJSON(j.run(0, "status", j.plan, "--format", "json"), map[string]int{"repeats": seen.copies, "repeated_dead_letters": seen.letters},
		map[string]int{"copied": len(want.copies), "filtered": want.filtered, "dead_lettered": len(want.letters)})

	// Neither may raise a false alarm over what faults leave behind.
	for _, command := range [][]string{{"verify"}, {"cutover", "--accept-dead-letters", "--watch", "100ms"}} {
		j.requireJSON(j.run(0, append(command, j.plan, "--format", "json")...), map[string]int{"repeats": seen.copies}, nil)
	}
}

// requireJSON checks numbers at the top of a command's output, and under its key "total".
func (j *liveJob) requireJSON(command *process, top, total map[string]int) {
	j.t.Helper()
	var report map[string]any
	must(j.t, json.Unmarshal([]byte(command.stdout.String()), &report))
	check := func(object map[string]any, want map[string]int) {
		j.t.Helper()
		for name, number := range want {
			if got := object[name]; got != float64(number) {
				j.t.Errorf("%s gives %s as %v, want %d", command.cmd.Args[1], name, got, number)
			}
		}
	}
	check(report, top)
	totals, _ := report["total"].(map[string]any)
	check(totals, total)
}
