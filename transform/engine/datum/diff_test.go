package datum

import (
	"testing"

	"github.com/migrate/migrate/transform/model/value"
)

func TestUntypedJSONDoesNotDifferByItsLayout(t *testing.T) {
	for got, want := range map[value.JSON]int{`{"a": "x y"}`: 0, `{"a":"xy"}`: 1} {
		if found := Diff(value.JSON(`{"a":"x y"}`), got); len(found) != want {
			t.Errorf("%s: got %v", got, found)
		}
	}
}
