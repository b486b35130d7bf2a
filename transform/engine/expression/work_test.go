package expression_test

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/expression"
)

// repeated runs a condition so many times, after some definitions.
func repeated(times, definitions, condition string) string {
	return `let turns = split(repeat("x", ` + times + `), ""); ` + definitions + ` count(turns, ` + condition + `)`
}

// Each of these reads and makes few bytes for its time, so only its own price in steps can stop it.
func slowExpressions(times string) map[string]string {
	const text = `let s = repeat("a", 1000);`
	return map[string]string{
		"matches":            repeated(times, text, `s matches "(?:[ab]?){100}c"`),
		"regex_extract":      repeated(times, text, `regex_extract(s, "([ab]?){100}c") == nil`),
		"regex_replace":      repeated(times, text, `regex_replace(s, "a*b|a", "") == ""`),
		"trim":               repeated(times, `let s = repeat("é", 500); let set = repeat("è", 500) + "é";`, `trim(s, set) == ""`),
		"fromJSON":           repeated(times, `let s = "[" + repeat("1.5,", 500) + "1]";`, `len(fromJSON(s)) == 0`),
		"sort":               repeated(times, `let a = map(split(repeat("x", 500), ""), double(#index * 7919 % 501));`, `len(sort(a)) == 0`),
		"uniq":               repeated(times, `let row = split(repeat("x", 20), ""); let a = map(row, concat(row, row, row, [#index]));`, `len(uniq(a)) == 0`),
		"pairs":              repeated(times, `let a = map(split(repeat("x", 2000), ""), [#index, #]);`, `len(toPairs(fromPairs(a))) == 0`),
		"division":           repeated(times, `let n = decimal(repeat("7", 4000)); let d = n + 2;`, `n / d == 0`),
		"decimal":            repeated(times, `let s = repeat("7", 9000);`, `(try_decimal(s) ?? 0) == nil`),
		"decimal of a power": repeated(times, ``, `7 ** 9000 == 0`),
	}
}

// runWith runs an expression with so many steps left, and returns those that it took.
func runWith(m *expression.Machine, text string, left int) (int64, error) {
	in := *input
	in.Budget = new(budget.Budget)
	in.Budget.Spend(500_000_000 - left)
	before := in.Budget.Spent()
	_, err := must(check(text)).Run(m, &in)
	return in.Budget.Spent() - before, err
}

func TestSlowFunctionsStopAtTheSameStepWhateverRanBefore(t *testing.T) {
	var used expression.Machine
	for name, text := range slowExpressions("40") {
		first, err := runWith(new(expression.Machine), text, 5_000_000)
		if err == nil || !strings.Contains(err.Error(), budget.Limit) {
			t.Errorf("%s: %v after %d steps", name, err, first)
		}
		if second, _ := runWith(&used, text, 5_000_000); first != second {
			t.Errorf("%s: stopped after %d steps, and then after %d", name, first, second)
		}
	}
}

func TestCostlyWorkIsChargedMoreThanItsLikeThatIsNot(t *testing.T) {
	const numbers = `let a = map(split(repeat("x", 1000), ""), #index * 7919 % 1001);`
	const huge = `decimal(repeat("7", 3000))`
	for _, c := range []struct {
		costly, cheap string
		by            int64
	}{
		{numbers + `len(sort(a))`, numbers + `len(reverse(a))`, 100_000},
		{`len(upper(repeat("é", 500)))`, `len(upper(repeat("ee", 500)))`, 10_000},
		{`len(replace(repeat("a", 1000), "a", "b"))`, `len(replace(repeat("a", 1000), "c", "b"))`, 10_000},
		{`len(repeat("a", 100000))`, `len(repeat("a", 1))`, 100_000},
		{`try_long("x")`, `try_long("1")`, 500},
		{`year($timestamp, trim("UTC"))`, `year($timestamp, "UTC")`, 1500},
		{huge, `decimal(repeat("0", 3000))`, 50_000},
		{`let n = ` + huge + `; string(n)`, `let n = ` + huge + `; string(1)`, 50_000},
		{`email`, `type`, 10}, // a field is decoded in each run
		{`$headers`, `$offset`, 10},
	} {
		costly, err := runWith(new(expression.Machine), c.costly, 100_000_000)
		cheap, _ := runWith(new(expression.Machine), c.cheap, 100_000_000)
		if err != nil || costly-cheap < c.by {
			t.Errorf("%s took %d steps, and %s took %d: %v", c.costly, costly, c.cheap, cheap, err)
		}
	}
}

func TestTryDoesNotHideTheLimit(t *testing.T) {
	_, err := runWith(new(expression.Machine), `try_long(regex_extract(repeat("a", 1000), "([ab]?){100}c")) ?? 0`, 100_000)
	if err == nil || !strings.Contains(err.Error(), budget.Limit) {
		t.Error(err)
	}
}

// BenchmarkWholeBudget shows how long a record can take.
func BenchmarkWholeBudget(b *testing.B) {
	all := slowExpressions("200000")
	for name, condition := range map[string]string{
		"integers":       `#index * 3 + count > 5`,
		"decimals":       `total / 7 * total > 5`,
		"doubles":        `round(ratio * 3.3, 2) > 5`,
		"failing casts":  `try_timestamp(email) == nil`,
		"zones":          `format_time($timestamp, "yyyy-MM-dd" + repeat(" ", #index % 50), "Europe/Berlin") == ""`,
		"case":           `upper(repeat("é", 100)) == ""`,
		"sha256":         `sha256(email) == ""`,
		"toJSON":         `toJSON($source) == ""`,
		"loop in a loop": `any(turns, false)`,
	} {
		all[name] = repeated("200000", "", condition)
	}
	for name, text := range all {
		b.Run(name, func(b *testing.B) {
			var steps int64
			for b.Loop() {
				spent, _ := runWith(new(expression.Machine), text, 500_000_000)
				steps += spent
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
		})
	}
}
