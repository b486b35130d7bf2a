package regex

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/dlclark/regexp2"

	"github.com/migrate/migrate/transform/budget"
)

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func randomPattern(r *rand.Rand, depth int, atoms, openers []string) string {
	var pattern string
	for range 1 + r.IntN(3) {
		if depth > 0 && r.IntN(2) == 0 {
			pattern += pick(r, openers...) + randomPattern(r, depth-1, atoms, openers) + ")"
		} else {
			pattern += pick(r, atoms...)
		}
		pattern += pick(r, "", "", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}", "|")
	}
	return pattern
}

func randomText(r *rand.Rand) string {
	var text string
	for range r.IntN(8) {
		text += pick(r, "a", "a", "b", "b", "A", "é", "É", " ", "\n", "1", "😀", "\xff")
	}
	return text
}

var (
	commonAtoms   = strings.Fields(`a b ab é . [ab] [^a] [é1] \w \s \d ^ $ \b \B`)
	commonOpeners = strings.Fields(`( ( (?: (?i: (?m:`)
)

func TestLinearMatchesAgreeWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var m Matcher
	for range 4000 {
		source := randomPattern(r, 2, commonAtoms, append(commonOpeners, "(?P<n>"))
		theirs, err := regexp.Compile(source)
		if err != nil {
			continue
		}
		ours, err := CompileRE2(source)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			text := []byte(randomText(r))
			steps := new(budget.Budget)
			if got, err := m.Match(&ours.Pattern, text, steps); got != theirs.Match(text) || err != nil {
				t.Fatalf("%q on %q: %v, %v", source, text, got, err)
			}
			want := []int{-1, -1}
			if bounds := theirs.FindSubmatchIndex(text); bounds != nil {
				want = bounds[2*min(1, theirs.NumSubexp()):]
			}
			if start, end, err := m.Extract(ours, text, steps); start != want[0] || end != want[1] || err != nil {
				t.Fatalf("%q extracts %d:%d of %q, want %v: %v", source, start, end, text, want[:2], err)
			}
			template := []byte(pick(r, "-", "<$0|$1|$2|${n}>"))
			got, err := m.ReplaceAll(ours, text, template, steps, func(int) error { return nil })
			if want := theirs.ReplaceAll(text, template); string(got) != string(want) || err != nil {
				t.Fatalf("%q turns %q into %q, want %q: %v", source, text, got, want, err)
			}
		}
	}
}

func TestBacktrackingAgreesWithPackageRegexp2(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	atoms := append(strings.Fields(`\1 \2 (?(1)a|b) \u0061 (?!)`), commonAtoms...)
	openers := append(strings.Fields(`(?= (?! (?<= (?<! (?> (?<n> (?<2-1>`), commonOpeners...)
	var m Matcher
	matches := 0
	for range 8000 {
		source := randomPattern(r, 2, atoms, openers)
		theirs, err := regexp2.Compile(source, regexp2.ECMAScript)
		if err != nil {
			continue
		}
		program, err := compileBacktracking(source)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			text := randomText(r)
			got, err := m.Match(&Pattern{backtracking: program}, []byte(text), nearlySpent())
			if err != nil {
				continue // the oracle would take as long
			}
			if want, _ := theirs.MatchString(text); got != want {
				t.Fatalf("%q on %q: %v", source, text, got)
			}
			if got {
				matches++
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d texts matched", matches)
	}
}

// slowMatches would each take from many seconds to years.
var slowMatches = []struct{ name, pattern, text string }{
	{"exponential", `^(?=a)(a+)+$`, strings.Repeat("a", 60) + "!"},
	{"quadratic", `(?=a)[ab]*c`, strings.Repeat("a", 1<<20)},
	{"lookahead at each position", `(?=.*x)`, strings.Repeat("é", 1<<19)},
	{"backreference", `(\w+)\1x`, strings.Repeat("a", 1<<16)},
	{"class beyond ASCII", `(?=[\p{Lu}\p{Nd}\p{Ll}]*x)`, strings.Repeat("é", 1<<19)},
	{"boundary", `(?=.).*\bx`, strings.Repeat("a", 1<<20)},
	{"wide automaton", `(?:[ab]?){1000}c`, strings.Repeat("a", 1<<20)},
	{"wide automaton beyond ASCII", `\pL{1000}c`, strings.Repeat("é", 1<<20)},
}

// nearlySpent returns a budget that has a million steps left.
func nearlySpent() *budget.Budget {
	steps := new(budget.Budget)
	steps.Spend(499_000_000)
	return steps
}

func mustCompile(t testing.TB, source string) *Pattern {
	p, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSlowMatchesStopAtTheSameStepWhateverRanBefore(t *testing.T) {
	var used Matcher
	for _, c := range slowMatches {
		p := mustCompile(t, c.pattern)
		first, second := nearlySpent(), nearlySpent()
		if _, err := new(Matcher).Match(p, []byte(c.text), first); !errors.Is(err, ErrOverBudget) {
			t.Errorf("%s: %v", c.name, err)
		}
		_, _ = used.Match(p, []byte(c.text), second)
		if first.Spent() != second.Spent() {
			t.Errorf("%s: stopped after %d steps, and then after %d", c.name, first.Spent(), second.Spent())
		}
	}
}

func TestReplacingIsChargedForEachSearch(t *testing.T) {
	// Each match is one character, and is known only at the end of the text.
	p, err := CompileRE2(`a*b|a`)
	if err != nil {
		t.Fatal(err)
	}
	_, err = new(Matcher).ReplaceAll(p, []byte(strings.Repeat("a", 2000)), nil, nearlySpent(), func(int) error { return nil })
	if !errors.Is(err, ErrOverBudget) {
		t.Error(err)
	}
}

func TestWorkThatGrowsWithThePatternIsCharged(t *testing.T) {
	var class string
	for c := range rune(1000) {
		class += string(0x4E00 + 2*c)
	}
	for source, least := range map[string]int64{
		`^(?=[` + class + `]*$)`: 10 * 1000, // ten characters against a thousand ranges
		`^.(?:.(?:b?){1000})?`:   1000,      // states that are reached together with the match
	} {
		steps := new(budget.Budget)
		_, _ = new(Matcher).Match(mustCompile(t, source), []byte(strings.Repeat("\u4E00", 10)), steps)
		if steps.Spent() < least {
			t.Errorf("%.20s took %d steps", source, steps.Spent())
		}
	}
	p, err := CompileRE2(`a|b` + strings.Repeat("()", 500))
	if err != nil {
		t.Fatal(err)
	}
	_, err = new(Matcher).ReplaceAll(p, []byte("a"), []byte(strings.Repeat("${x}", 500)), nearlySpent(), func(int) error { return nil })
	if !errors.Is(err, ErrOverBudget) {
		t.Errorf("looking for 500 names among 500 groups: %v", err)
	}
}

func TestBacktrackingIsBoundedInMemory(t *testing.T) {
	_, err := new(Matcher).Match(mustCompile(t, `^(?=a)(?:a|bc)*$`), []byte(strings.Repeat("a", maxChoices/2)), new(budget.Budget))
	if !errors.Is(err, ErrTooManyChoices) {
		t.Error(err)
	}
}

func TestOrdinaryPatternsFitTheStepsThatEachByteBrings(t *testing.T) {
	for source, text := range map[string]string{
		`^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`: strings.Repeat("QUJD", 1000),
		`^\w{1,1000}$`:         strings.Repeat("a", 1000),
		`^(?!\s*$).+`:          strings.Repeat("é ", 1000),
		`^(?=.*\d)(?=.*a).+$`:  strings.Repeat("a1", 1000),
		`[^@\s]+@[^@\s]+\.\w+`: strings.Repeat("a ", 1000) + "a@b.c",
	} {
		steps := new(budget.Budget)
		matched, err := new(Matcher).Match(mustCompile(t, source), []byte(text), steps)
		if perByte := steps.Spent() / int64(len(text)); !matched || perByte > 64 {
			t.Errorf("%s: %v, %v, at %d steps a byte", source, matched, err, perByte)
		}
	}
}

func TestParsingARecordsPatternIsCharged(t *testing.T) {
	for source, want := range map[string]bool{`^a+$`: true, `(?=a)`: true, `(a`: false} {
		if got, err := Valid(source, new(budget.Budget)); got != want || err != nil {
			t.Errorf("%s: %v, %v", source, got, err)
		}
	}
	for _, source := range []string{strings.Repeat("a", 1000), strings.Repeat(`\pL`, 10), "(?i)[B-\U0001E942]"} {
		if _, err := Valid(source, nearlySpent()); !errors.Is(err, ErrOverBudget) {
			t.Errorf("%.20s: %v", source, err)
		}
	}
}

// BenchmarkWholeBudget shows how long a record can take, and what a step costs.
func BenchmarkWholeBudget(b *testing.B) {
	for _, c := range slowMatches {
		b.Run(c.name, func(b *testing.B) {
			p := mustCompile(b, c.pattern)
			for b.Loop() {
				if _, err := new(Matcher).Match(p, []byte(c.text), new(budget.Budget)); !errors.Is(err, ErrOverBudget) {
					b.Fatal(err)
				}
			}
		})
	}
}
