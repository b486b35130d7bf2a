// Package regex matches regular expressions, and charges the work to a record's budget.
//
// Libraries parse and compile a pattern, but none can count its steps or stop at a count, so the
// programs run here. The size of a program times that of the text would be no use as a price: it
// is hundreds of times too high for a pattern as common as ^\w{1,255}$.
package regex

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"

	ecma "github.com/dlclark/regexp2/syntax"

	"github.com/migrate/migrate/transform/budget"
)

// ErrOverBudget says that a match was stopped before it had a verdict.
var ErrOverBudget = errors.New("exceeds " + budget.Limit)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	source string
	// One of these is set.
	linear       *linearProgram
	backtracking *backtrackingProgram
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// RE2 is a Pattern in Go's syntax, whose matches can be extracted and replaced.
type RE2 struct {
	Pattern
	templates *regexp.Regexp // only expands $1 and ${name}
}

// CompileRE2 takes Go's syntax.
func CompileRE2(source string) (*RE2, error) {
	templates, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	linear, err := compileLinear(source)
	if err != nil {
		return nil, err
	}
	return &RE2{Pattern{source: source, linear: linear}, templates}, nil
}

// Compile takes Go's syntax, which runs in linear time. What that cannot express,
// such as a lookahead or a backreference, is read as ECMAScript, and backtracks.
func Compile(source string) (*Pattern, error) {
	if linear, err := compileLinear(source); err == nil {
		return &Pattern{source: source, linear: linear}, nil
	}
	backtracking, err := compileBacktracking(source)
	if err != nil {
		return nil, err
	}
	return &Pattern{source: source, backtracking: backtracking}, nil
}

var ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z-]*[iI]`)

// Valid reports whether Compile takes a text, which may come from a record.
func Valid(source string, steps *budget.Budget) (bool, error) {
	const (
		byteCost     = 1000
		categoryCost = 200_000    // \pL is hundreds of ranges
		foldingCost  = 10_000_000 // to ignore case, a parser visits each character of a range
	)
	// A parser sorts a class again for each character that it adds.
	cost := len(source) * (byteCost + 4*len(source))
	cost += categoryCost * (strings.Count(source, `\p`) + strings.Count(source, `\P`))
	if !steps.Spend(cost) {
		return false, ErrOverBudget
	}
	if ignoresCase.MatchString(source) && !steps.Spend(foldingCost*strings.Count(source, "-")) {
		return false, ErrOverBudget
	}
	if _, err := syntax.Parse(source, syntax.Perl); err == nil {
		return true, nil
	}
	_, err := ecma.Parse(source, ecma.ECMAScript)
	return err == nil, nil
}

// Matcher holds the memory that matches reuse. The zero value is ready; each goroutine needs its own.
type Matcher struct {
	linear       linearMatcher
	backtracking backtracker
}

// Match reports whether the pattern matches anywhere in text. Its error is ErrOverBudget or ErrTooManyChoices.
func (m *Matcher) Match(p *Pattern, text []byte, steps *budget.Budget) (bool, error) {
	if p.linear == nil {
		return m.backtracking.match(p.backtracking, text, steps)
	}
	return m.linear.find(p.linear, text, 0, 0, steps)
}

// Extract returns the bounds of the first group of the first match, or of
// all the match if the pattern has no group. They are -1 if there is none.
func (m *Matcher) Extract(p *RE2, text []byte, steps *budget.Budget) (start, end int, err error) {
	group := min(1, p.templates.NumSubexp())
	found, err := m.linear.find(p.linear, text, 0, group+1, steps)
	if !found {
		return -1, -1, err
	}
	return m.linear.bounds[2*group], m.linear.bounds[2*group+1], nil
}

// ReplaceAll is that of package regexp. Before each replacement it tells grow
// how long that can be, and stops at its error.
func (m *Matcher) ReplaceAll(p *RE2, text, template []byte, steps *budget.Budget, grow func(int) error) ([]byte, error) {
	groups := 1
	references := strings.Count(string(template), "$")
	if references > 0 {
		groups += p.templates.NumSubexp()
	}
	var out []byte
	copied := 0
	for from := 0; from <= len(text); {
		found, err := m.linear.find(p.linear, text, from, groups, steps)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		start, end := m.linear.bounds[0], m.linear.bounds[1]
		out = append(out, text[copied:start]...)
		// An empty match right after another match does not count.
		if end > copied || start == 0 {
			// A reference by name is looked up among all the groups.
			if !steps.Spend(references * groups * visitCost) {
				return nil, ErrOverBudget
			}
			if err := grow(len(template) + references*(end-start)); err != nil {
				return nil, err
			}
			out = p.templates.Expand(out, template, text, m.linear.bounds)
		}
		copied = end
		_, width := characterAt(text, from)
		from = max(end, from+max(width, 1))
	}
	return append(out, text[copied:]...), nil
}
