package codec

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/model/fieldpath"
)

// A pair that was taken to hold inside a cycle must not keep that verdict once the cycle fails.
func TestWalkAgreesWithAFixpoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n = 6
		// A pair holds if each of its demands names some pair that holds.
		demands := rapid.SliceOfN(rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 3), 0, 2), n, n).Draw(t, "demands")
		want := slices.Repeat([]bool{true}, n)
		for range n {
			for p := range n {
				for _, anyOf := range demands[p] {
					want[p] = want[p] && slices.ContainsFunc(anyOf, func(q int) bool { return want[q] })
				}
			}
		}
		conflicts := FindConflicts(0, func(w *Walk[int], p int) {
			for _, anyOf := range demands[p] {
				if len(anyOf) == 1 {
					w.Need(anyOf[0], fieldpath.Segment{Name: fmt.Sprint(anyOf[0])})
				} else if !slices.ContainsFunc(anyOf, w.Holds) {
					w.Fail("none of %v", anyOf)
				}
			}
		})
		if (len(conflicts) == 0) != want[0] {
			t.Fatalf("conflicts %v, but the fixpoint is %v", conflicts, want)
		}
	})
}
