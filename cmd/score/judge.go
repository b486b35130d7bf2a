package main

import (
	"slices"
)

// scoreChange returns the counts of one change, and a line for each fault.
func scoreChange(folder string, c change) (tally, []string) {
	t := tally{commits: 1, renames: len(c.Renames), symbols: len(c.Symbols), conversions: len(c.Conversions)}
	drafted, accepted, err := draftPlans(folder, c)
	var open, confirmed *answer
	if err == nil {
		open, err = answerOf(drafted.Values[0])
	}
	if err == nil {
		confirmed, err = answerOf(accepted.Values[0])
	}
	if err != nil {
		t[unplanned] = 1 // and its labels stay counted, as misses
		return t, []string{"not planned: " + err.Error()}
	}
	counts, faults := judge(c, open)
	t = t.plus(counts)
	if len(faults) == 0 {
		return t, nil
	}
	t[wrongPlans] = 1
	if drafted.Ready() {
		t[silent] = 1
		faults = append(faults, "wrong with no review line")
	}
	// --accept changes no step, but may take away the question that flagged a conversion.
	countsAccepted, _ := judge(c, confirmed)
	t[flaggedAccepted] = countsAccepted[flagged]
	if accepted.Ready() {
		t[silentAccepted] = 1
		faults = append(faults, "wrong with no review line after --accept")
	}
	return t, faults
}

// judge holds an answer against the labels. A plan with any fault is wrong, even if it asks about that.
func judge(c change, a *answer) (t tally, faults []string) {
	for _, label := range c.Renames {
		if a.moves(label) || slices.ContainsFunc(a.computed, label.agrees) {
			t[renamesFound]++
		} else {
			faults = append(faults, "missed "+label.String())
		}
	}
	for _, label := range c.Symbols {
		if slices.ContainsFunc(a.symbols, label.equals) {
			t[symbolsFound]++
		} else {
			faults = append(faults, "missed "+label.String())
		}
	}
	for _, label := range c.Conversions {
		switch {
		case a.computes(label), a.moves(label) && slices.ContainsFunc(a.recoded, label.to.within):
			t[converted]++
		case slices.ContainsFunc(a.askedOld, label.from.overlaps), slices.ContainsFunc(a.askedNew, label.to.overlaps):
			t[flagged]++
			faults = append(faults, "only flagged "+label.String())
		default:
			faults = append(faults, "not converted "+label.String())
		}
	}
	for _, p := range a.proposals() {
		switch {
		case p.isRight(c):
			t[right]++
		case slices.ContainsFunc(c.Doubtful, p.touches):
			t[doubtful]++
		default:
			t[wrong]++
			faults = append(faults, "wrongly proposed "+p.String())
		}
	}
	return t, faults
}

// moves reports whether the renames take a field to where the label has it.
func (a *answer) moves(label pair) bool {
	isDropped := slices.ContainsFunc(a.dropped, func(field names) bool { return slices.Equal(field, label.from) })
	return !isDropped && slices.Equal(a.destination(label.from), label.to)
}

// computes reports whether an expression reads the old field and writes the new one. Its values are not checked.
func (a *answer) computes(label pair) bool { return slices.ContainsFunc(a.computed, label.touches) }

// proposals lists the pairs that the plan makes. It leaves out what keeps its path, such as a renamed union branch: there are no labels for that.
func (a *answer) proposals() []pair {
	var all []pair
	add := func(p pair) {
		isNew := !slices.ContainsFunc(all, p.equals)
		if isNew && (p.oldSymbol != p.newSymbol || !p.isSymbol() && !slices.Equal(p.from, p.to)) {
			all = append(all, p)
		}
	}
	for _, r := range a.renames {
		add(pair{from: r.from, to: a.destination(r.from)})
	}
	for _, p := range a.computed {
		add(p)
	}
	for _, p := range a.symbols {
		add(p)
	}
	return all
}

func (p pair) isRight(c change) bool {
	switch {
	case p.isSymbol():
		return slices.ContainsFunc(c.Symbols, p.equals)
	case slices.ContainsFunc(c.Conversions, p.touches):
		return true
	}
	return slices.ContainsFunc(c.Renames, p.agrees)
}

func (p pair) equals(other pair) bool { return p.String() == other.String() }

// touches reports whether two pairs join the same fields, or parts of them.
func (p pair) touches(other pair) bool {
	if p.isSymbol() && other.isSymbol() {
		return p.equals(other)
	}
	return !other.isSymbol() && p.from.overlaps(other.from) && p.to.overlaps(other.to)
}

func (p pair) agrees(other pair) bool { return p.implies(other) || other.implies(p) }

// implies reports whether the other rename follows from this one, as a field follows its record.
func (p pair) implies(other pair) bool {
	return other.from.within(p.from) && slices.Equal(other.to, slices.Concat(p.to, other.from[len(p.from):]))
}
