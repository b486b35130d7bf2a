package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/likeness"
)

// mapSymbols guesses the new names of the symbols that the target lacks, among those that the source lacks.
func (d *castDraft) mapSymbols(unmatched []string, from, to *model.Type) {
	old := map[string]bool{}
	for _, symbol := range from.Symbols {
		old[symbol] = true
	}
	fresh := slices.DeleteFunc(slices.Clone(to.Symbols), func(symbol string) bool { return old[symbol] })
	if d.options.Symbols == nil {
		d.options.Symbols = map[string]string{}
	}
	var reasons []string
	taken := map[string]bool{}
	for _, o := range symbolOptions(unmatched, fresh, from, to) {
		if _, mapped := d.options.Symbols[o.from]; !mapped && !taken[o.to] {
			d.options.Symbols[o.from], taken[o.to] = o.to, true
			reasons = appendNew(reasons, o.why)
		}
	}
	if len(reasons) > 0 {
		d.guesses = appendNew(d.guesses, "symbols guessed from "+List(reasons))
	}
}

type symbolOption struct {
	from, to, why string
	score         float64
}

// symbolOptions returns the likely pairs, best first.
func symbolOptions(sources, targets []string, from, to *model.Type) []symbolOption {
	a, b := symbolNames(sources, from), symbolNames(targets, to)
	keysOf := func(names []likeness.Name) func(int) []string {
		return func(i int) []string { return nameKeys(names[i]) }
	}
	var options []symbolOption
	eachCandidate(len(a), len(b), keysOf(a), keysOf(b), func(i, j int) {
		r := likeness.Compare(a[i], b[j])
		inPlace := len(a) == 1 && len(b) == 1 && slices.Index(from.Symbols, sources[i]) == slices.Index(to.Symbols, targets[j])
		if inPlace && r.Score > 0 {
			r.Score, r.Why = r.Score+0.25, r.Why+" in the same position"
		}
		if r.Score >= likely && !r.Opposed {
			options = append(options, symbolOption{sources[i], targets[j], r.Why, r.Score})
		}
	})
	slices.SortStableFunc(options, func(x, y symbolOption) int { return cmp.Compare(y.score, x.score) })
	return options
}

// symbolNames parses symbols without the prefix that all of their enum share, as in STATUS_NEW and STATUS_PAID.
func symbolNames(symbols []string, enum *model.Type) []likeness.Name {
	prefix := ""
	if len(enum.Symbols) > 1 {
		first, last := slices.Min(enum.Symbols), slices.Max(enum.Symbols)
		for prefix = first[:strings.LastIndexByte(first, '_')+1]; !strings.HasPrefix(last, prefix); {
			prefix = prefix[:strings.LastIndexByte(prefix[:len(prefix)-1], '_')+1]
		}
	}
	names := make([]likeness.Name, len(symbols))
	for i, symbol := range symbols {
		names[i] = likeness.Parse(strings.TrimPrefix(symbol, prefix))
	}
	return names
}

// symbolPairs lists a mapping in the order of the source's symbols.
func symbolPairs(origins []origin, mapping map[string]string) []planfile.Pair {
	var pairs []planfile.Pair
	for _, o := range origins {
		for _, symbol := range o.typ.Symbols {
			if to, ok := mapping[symbol]; ok {
				pairs = append(pairs, planfile.Pair{From: text(symbol), To: text(to)})
				delete(mapping, symbol)
			}
		}
	}
	return pairs
}
