package expression_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/jsonschema"
	"github.com/migrate/migrate/transform/model/value"
)

var (
	scalarsInAvro = must(must(avro.Format.Parse(codec.Source{Text: `{"type":"record","name":"R","fields":[
	 {"name":"s","type":"string"}, {"name":"t","type":["null","string"]},
	 {"name":"e","type":{"type":"enum","name":"E","symbols":["NEW","a"]}},
	 {"name":"i","type":"long"}, {"name":"j","type":["null","long"]}, {"name":"b","type":["null","boolean"]},
	 {"name":"f","type":"double"}, {"name":"g","type":"float"},
	 {"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
	 {"name":"day","type":{"type":"int","logicalType":"date"}},
	 {"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
	 {"name":"u","type":["null","long","string"]},
	 {"name":"r","type":["null",{"type":"record","name":"Inner","fields":[{"name":"s","type":"string"}]}]}]}`})).Root(""))

	scalarsInJSON = must(must(jsonschema.Format.Parse(codec.Source{Text: `{"type":"object","properties":{
	 "s":{"type":"string"}, "t":{"type":["null","string"]}, "e":{"enum":["NEW","a"]},
	 "i":{"type":"integer"}, "j":{"type":["null","integer"]}, "b":{"type":["null","boolean"]},
	 "f":{"type":"number"}, "g":{"type":"number"}, "d":{"type":"number","multipleOf":0.01},
	 "day":{"type":"string","format":"date"}, "at":{"type":"string","format":"date-time"},
	 "u":{"type":["null","integer","string"]}, "r":{"properties":{"s":{"type":"string"}}}}}`})).Root(""))
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomInput returns a record of values that are mostly plain, and otherwise at some edge.
func randomInput(r *rand.Rand, inJSON bool) *expression.Input {
	text := func() any {
		return pick(r, "", "a", "NEW", "12", "-1.50", "Ada@Example.COM", " a\t\"b\" ", "a@@b@", "\u00a0İßÉ@ǅ", "2024-02-29", strings.Repeat("Ab", 40))
	}
	long := func() any {
		return pick(r, 0, 1, -1, 2, 7, -40, 100, r.Int64N(5000), r.Int64()>>r.IntN(63), 1e15, 1<<53+1, math.MaxInt64, math.MinInt64)
	}
	record := value.Record{
		{Name: "s", Value: text()}, {Name: "t", Value: pick(r, nil, text(), text())}, {Name: "e", Value: pick(r, "NEW", "a")},
		{Name: "i", Value: long()}, {Name: "j", Value: pick(r, nil, long(), long())}, {Name: "b", Value: pick[any](r, nil, true, false, true)},
		{Name: "f", Value: pick(r, 0, math.Copysign(0, -1), 0.1, 2, -2.5, 19.99, r.NormFloat64(), 1<<53, 1e308, 5e-324, math.NaN(), math.Inf(1))},
		{Name: "g", Value: float64(float32(0.1))},
		{Name: "d", Value: pick(r, apd.New(long().(int64), -2), apd.New(1999, -2), apd.New(3, 20))},
		{Name: "day", Value: value.Date(19781 + r.IntN(3))},
		{Name: "at", Value: value.Timestamp{Seconds: 1700000000 + r.Int64N(2), Nanos: pick[int32](r, 0, 123e6)}},
		{Name: "u", Value: pick(r, nil, long(), text())},
		{Name: "r", Value: pick[any](r, nil, value.Record{{Name: "s", Value: text()}}, value.Record{{Name: "s", Value: "x"}})},
	}
	doc := expression.Doc{Format: avro.Format, Tree: new(codec.Tree)}
	root := scalarsInAvro
	if inJSON {
		doc.Format, root = jsonschema.Format, scalarsInJSON
		record[6].Value = pick[any](r, 0.1, int64(2), value.JSON("1e400"), value.JSON("-0.0"))
		record[4].Value = pick[any](r, record[4].Value, value.JSON("1e30"), value.JSON("2.0"))
		doc.Tree.Reset(value.AppendJSON(nil, record))
	} else {
		payload := string(must(datum.Encode(avro.Format, root, record)))
		doc.Tree.Reset([]byte(strings.Replace(payload, "É", pick(r, "É", "\xff\xc3"), 1)))
	}
	doc.Ref = must(root.Read(doc.Tree))
	in := &expression.Input{TypeName: pick(r, "", "a"), Partition: 2, Offset: 7, TimestampMillis: pick[int64](r, -1, 1700000000123)}
	in.Docs[expression.Source] = doc
	return in
}

// grammar has, for text, numbers, conditions and moments, the leaves and then the other forms.
var grammar = map[string][2]string{
	"T": {`s;t;e;r.s;u.string;$type;"";"a";"@";"É";"NEW";nil;missing`,
		`lower(T);upper(T);trim(T);trim(T, T);(T + T);split(T, T)[0];split(T, "@")[1];split(T, T)[2];replace(T, T, T);trimPrefix(T, T);trimSuffix(T, T);` +
			`(T)[N:];(T)[1:-1];(T ?? T);coalesce(T, T, T);(C ? T : T);string(N);string(C);string(M);(T ?? N);format_time(M, "yyyy-MM", "UTC");(let s = T\ s + T)`},
	"N": {`i;j;f;g;d;i;d;u.long;$offset;$partition;0;1;2;-1;100;0.1;0.0;-2.50;19.99;1e3;0.000000000000000001;9223372036854775807;nil`,
		`(N + N);(N - N);(N * N);(N / N);(N % N);div(N, N);-(N);+(N);len(T);(N ?? N);(C ? N : N);long(T);try_long(T);long(N, "floor");double(N);decimal(N);decimal(T);epoch_millis(M);hour(M, "UTC");year(M);abs(N);round(N)`},
	"C": {`b;true;false;(t == nil);(j != null);(r == nil);(u == 1)`,
		`(N == N);(N != N);(N < N);(N <= N);(N > N);(N >= N);(T == T);(T < T);(T >= T);(M < M);(M == M);(C == C);(C && C);(C or C);!(C);(C ?? false);(N < N < N);` +
			`(T in ["a", "NEW", nil]);(T not in []);(N in [1, -1, 0.1, 2.0]);(N in [N, 2]);((T ?? N) == T);((C ?? N) < (C ?? T));` +
			`(T contains T);(T startsWith T);(T endsWith T);hasPrefix(T, T);hasSuffix(T, T)`},
	"M": {`day;at;$timestamp;date("2024-02-29");timestamp("2023-11-14T22:13:20.123Z")`,
		`timestamp_millis(N);date(T);date(M, "UTC");local_timestamp(M, "Asia/Tokyo");(M ?? M);(M + 1);(M - M)`},
}

var placeholder = regexp.MustCompile(`\b[TNCM]\b`)

func randomExpression(r *rand.Rand, sort string, depth int) string {
	forms := grammar[sort][0]
	if depth > 0 {
		forms = grammar[sort][1]
	}
	form := strings.ReplaceAll(pick(r, strings.Split(forms, ";")...), `\`, ";")
	return placeholder.ReplaceAllStringFunc(form, func(sort string) string { return randomExpression(r, sort, r.IntN(depth)) })
}

// outcome shows all that a caller can tell of a run.
func outcome(run func(*expression.Machine, *expression.Input) (any, error), m *expression.Machine, in *expression.Input, spent int) string {
	in.Budget = new(budget.Budget)
	in.Budget.Spend(spent)
	v, err := run(m, in)
	if in.Budget.Exceeded() {
		return fmt.Sprint("exceeded: ", err)
	}
	if d, ok := v.(*apd.Decimal); ok {
		v = []any{d.Negative, d.Coeff.String(), d.Exponent}
	}
	return fmt.Sprintf("%T %#[1]v, error %v, %d steps", v, err, in.Budget.Spent())
}

// comparePaths runs text on some records both ways, and returns how often the typed steps gave the result.
func comparePaths(t *testing.T, m *expression.Machine, text string, inputs []*expression.Input) (typed int) {
	e, err := expression.Parse(text)
	if err != nil {
		return 0
	}
	root := scalarsInAvro
	if inputs[0].Docs[expression.Source].Format == jsonschema.Format {
		root = scalarsInJSON
	}
	p, err := e.Check(expression.Types{expression.Source: root.Type()})
	if err != nil {
		return 0
	}
	for _, in := range inputs {
		in.Budget = nil
		if _, _, ok := p.RunTyped(m, in); !ok {
			continue
		}
		typed++
		for _, spent := range []int{0, 500_000_000 - 600} { // the second leaves enough for some
			if got, want := outcome(p.Run, m, in, spent), outcome(p.RunGeneral, m, in, spent); got != want {
				t.Fatalf("%s on %q:\n  typed %s\ngeneral %s", text, in.Docs[expression.Source].Tree.Buf, got, want)
			}
		}
	}
	return typed
}

func randomInputs(r *rand.Rand, count int, inJSON bool) []*expression.Input {
	inputs := make([]*expression.Input, count)
	for i := range inputs {
		inputs[i] = randomInput(r, inJSON)
	}
	return inputs
}

func TestTypedStepsEqualTheGeneralPath(t *testing.T) {
	const expressions, records = 2500, 10
	r := rand.New(rand.NewPCG(1, 2))
	pools := [][]*expression.Input{randomInputs(r, 400, false), randomInputs(r, 400, false), randomInputs(r, 400, true)}
	var m expression.Machine
	typed := 0
	for range expressions {
		text := randomExpression(r, pick(r, "T", "N", "N", "C", "C", "M"), 1+r.IntN(3))
		typed += comparePaths(t, &m, text, pick(r, pools...)[r.IntN(400-records):][:records])
	}
	if typed < expressions*records/3 {
		t.Errorf("typed steps took only %d runs of %d", typed, expressions*records)
	}
}

func FuzzTypedSteps(f *testing.F) {
	f.Add(`lower(split(s, "@")[1])`, uint64(1))
	f.Add(`d / 4 + i * 0.5 > f ? t ?? "x" : string(j)`, uint64(2))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		inputs := randomInputs(r, 4, seed%3 == 0)
		var m expression.Machine
		comparePaths(t, &m, text, inputs)
		for range 8 {
			comparePaths(t, &m, randomExpression(r, pick(r, "T", "N", "C", "M"), 1+r.IntN(4)), inputs)
		}
	})
}

var commonExpressions = []string{
	`lower(split(email, "@")[1])`,
	`type != "TEST" && count > 1`,
	`type in ["NEW", "PAID"]`,
	`note ?? customer.name ?? "none"`,
	`count > 2 ? count * 100 : -1`,
	`total * count / 100`,
	`ratio < 0.5 or not (email endsWith ".org")`,
	`trim(email) + "-" + string(count)`,
	`date >= date("2024-01-01")`,
}

func TestCommonExpressionsAllocateNothing(t *testing.T) {
	var m expression.Machine
	for _, text := range commonExpressions {
		p := must(check(text))
		allocations := testing.AllocsPerRun(10, func() {
			if _, _, ok := p.RunTyped(&m, input); !ok {
				t.Fatalf("%s was declined", text)
			}
		})
		if allocations > 0 {
			t.Errorf("%s makes %v allocations", text, allocations)
		}
	}
}

func TestTypedStepsLeaveLongWorkToTheGeneralPath(t *testing.T) {
	long := `"` + strings.Repeat("a", 2000) + `"`
	for _, text := range []string{
		`replace(replace(` + long + `, "a", ` + long + `), "a", ` + long + `)`,
		strings.Repeat("count + (", 40) + "1" + strings.Repeat(")", 40),
	} {
		if _, _, ok := must(check(text)).RunTyped(new(expression.Machine), input); ok {
			t.Errorf("%.40s was not declined", text)
		}
	}
}

func BenchmarkCommonExpressions(b *testing.B) {
	var m expression.Machine
	for _, text := range commonExpressions {
		p := must(check(text))
		b.Run("typed/"+text, func(b *testing.B) {
			for b.Loop() {
				p.RunTyped(&m, input)
			}
		})
		b.Run("general/"+text, func(b *testing.B) {
			for b.Loop() {
				must(p.RunGeneral(&m, input))
			}
		})
	}
}
