package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/planner/likeness"
)

const (
	// allPairsLimit is the most pairs that are all compared. Beyond it only those that share a key are.
	allPairsLimit = 1600
	// commonKey is how many targets may share a key before it tells nothing.
	commonKey = 8
)

// eachCandidate visits, in a fixed order, the pairs of indexes that are worth comparing.
func eachCandidate(sources, targets int, sourceKeys, targetKeys func(int) []string, visit func(i, j int)) {
	if sources*targets <= allPairsLimit {
		for n := range sources * targets {
			visit(n/targets, n%targets)
		}
		return
	}
	byKey := map[string][]int{}
	for j := range targets {
		for _, key := range targetKeys(j) {
			byKey[key] = append(byKey[key], j)
		}
	}
	for i := range sources {
		var found []int
		for _, key := range sourceKeys(i) {
			if len(byKey[key]) <= commonKey {
				found = append(found, byKey[key]...)
			}
		}
		slices.Sort(found)
		for _, j := range slices.Compact(found) {
			visit(i, j)
		}
	}
}

// nameKeys returns keys that two names share if they differ by one word at most, or have a word in common.
func nameKeys(n likeness.Name) []string {
	stems := n.Stems()
	slices.Sort(stems)
	keys := append([]string{n.Key(), strings.Join(stems, " ")}, stems...)
	for i := range stems {
		keys = append(keys, strings.Join(slices.Concat(stems[:i], stems[i+1:]), " "))
	}
	return keys
}

// candidate is a guess that has yet to beat its rivals.
type candidate struct {
	from, to *field
	evidence
}

// mayGuess reports whether both fields are still available. A recursive type
// is only paired with another: its steps could not tell one depth from the next.
func (s *scope) mayGuess(c candidate) bool {
	return c.from.isFree() && canTake(c.to, c.from) && s.encloses(c.from) == s.encloses(c.to)
}

// bestFirst keeps the order of the schemas among equals.
func bestFirst(candidates []candidate) []candidate {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return candidates
}
