package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/plan/planfile"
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

// worthShowing is the score from which a pair that lost is shown beside the one that won.
const worthShowing = 0.3

// contest holds candidates with the best first, and in the order of the schemas among equals.
type contest struct {
	candidates []candidate
	byField    map[*field][]int
}

func newContest(candidates []candidate) contest {
	const mostRivals = 4
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	c := contest{candidates: candidates, byField: map[*field][]int{}}
	for i, candidate := range candidates {
		for _, f := range []*field{candidate.from, candidate.to} {
			if len(c.byField[f]) <= mostRivals {
				c.byField[f] = append(c.byField[f], i)
			}
		}
	}
	return c
}

// reaching returns the candidates with at least that score.
func (c contest) reaching(threshold float64) []candidate {
	if i := slices.IndexFunc(c.candidates, func(c candidate) bool { return c.score < threshold }); i >= 0 {
		return c.candidates[:i]
	}
	return c.candidates
}

// match returns the guess that a candidate stands for.
func (c contest) match(winner candidate) *match {
	m := &match{from: winner.from, to: winner.to, why: winner.why(), guessed: true, scored: &winner.evidence}
	places := slices.Concat(c.byField[winner.from], c.byField[winner.to])
	slices.Sort(places)
	for _, i := range places {
		if rival := c.candidates[i]; rival.from != winner.from || rival.to != winner.to {
			m.rivals = append(m.rivals, rival)
		}
	}
	return m
}

// runnerUp returns the best rival whose other field found no better use.
func (m *match) runnerUp() (candidate, bool) {
	for _, rival := range m.rivals {
		other := rival.from
		if other == m.from {
			other = rival.to
		}
		betterUsed := slices.ContainsFunc(other.matches, func(use *match) bool {
			return use.to == m.to || use.scored == nil || use.scored.score > rival.score+closeCall
		})
		if !betterUsed && !other.opened && !other.goesWithParent() {
			return rival, true
		}
	}
	return candidate{}, false
}

// closeCall is the lead in score below which a guess could as well have gone the other way.
const closeCall = 0.08

// doubt says why only a person can confirm a guess. It is empty for one with real evidence.
func (m *match) doubt() string {
	if m.scored == nil {
		return ""
	}
	if m.scored.contrary != "" {
		return m.scored.contrary
	}
	if !m.scored.isReal() {
		return "little shows that they mean the same"
	}
	// The row before a change is as like the flattened row as the one after it, and is known to be the wrong one.
	if rival, ok := m.runnerUp(); ok && rival.score > m.scored.score-closeCall && rival.from.parent.Name != "before" {
		return "the runner-up is about as likely"
	}
	return ""
}

// review words a guess, and how sure it is. A caveat that is grave makes it unsure.
func (m *match) review(caveat string, grave bool) planfile.Text {
	doubt := m.doubt()
	switch {
	case doubt != "":
		return unsure(m.why + ", but " + doubt + caveat)
	case grave:
		return unsure(m.why + caveat)
	case m.scored != nil && m.scored.support >= certain:
		return guess(m.why + "; very likely" + caveat)
	}
	return guess(m.why + "; likely" + caveat)
}
