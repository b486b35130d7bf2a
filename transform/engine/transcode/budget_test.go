package transcode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/transcode"
)

func TestARecordsExpressionsShareOneBudgetAndTheNextRecordHasItsOwn(t *testing.T) {
	// For the longer text, each of these is priced at about two fifths of the budget.
	const dear = `'trim(s, repeat("é", 5000)) == ""'`
	long := `{"s":"` + strings.Repeat("a", 20_000) + `"}`
	for expressions, passes := range map[int]bool{2: true, 3: false} {
		fields, steps := []string{"s string"}, ""
		for i := range expressions {
			fields = append(fields, fmt.Sprintf("b%d boolean", i))
			steps += fmt.Sprintf("set: b%d, expr: %s\n", i, dear)
		}
		j := start(t, change(record("R", "s string"), record("R", fields...), steps), false)
		for range 3 {
			got := j.outcome(&transcode.Record{Value: j.encode(1, long)})
			if strings.Contains(got, budget.Limit) == passes {
				t.Errorf("%d expressions: %.200s", expressions, got)
			}
		}
		if got := j.outcome(&transcode.Record{Value: j.encode(1, `{"s":"a"}`)}); !strings.HasPrefix(got, `{"s":"a"`) {
			t.Errorf("after %d expressions: %s", expressions, got)
		}
	}
}
