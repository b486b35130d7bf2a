package expression_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/planfile"
)

const orderSchema = `{"type":"record","name":"Order","fields":[
 {"name":"email","type":"string"},
 {"name":"count","type":"int"},
 {"name":"type","type":{"type":"enum","name":"Kind","symbols":["NEW","TEST"]}},
 {"name":"date","type":{"type":"int","logicalType":"date"}},
 {"name":"big","type":"long"},
 {"name":"millis","type":"long"},
 {"name":"ratio","type":"double"},
 {"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}},
 {"name":"note","type":["null","string"]},
 {"name":"bonus","type":["null","long"]},
 {"name":"customer","type":["null",{"type":"record","name":"Customer","fields":[{"name":"name","type":"string"}]}]},
 {"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","fields":[{"name":"sku","type":"string"},{"name":"qty","type":"int"}]}}},
 {"name":"attrs","type":{"type":"map","values":"string"}},
 {"name":"payload","type":[{"type":"record","name":"Put","fields":[{"name":"x","type":"int"}]},{"type":"record","name":"Delete","fields":[{"name":"y","type":"int"}]}]}]}`

const order = `{email: Ada@Example.COM, count: 3, type: NEW, date: 2024-02-29, big: 9223372036854775807, millis: 1700000000123,
 ratio: 0.1, total: 19.99, note: null, bonus: null, customer: null, items: [{sku: a, qty: 2}, {sku: b, qty: 5}],
 attrs: {z: last, a: first}, payload: {Put: {x: 7}}}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func orderInput() (expression.Types, *expression.Input) {
	root := must(must(avro.Format.Parse(codec.Source{Text: orderSchema})).Root(""))
	tree := new(codec.Tree)
	tree.Reset(must(datum.Encode(avro.Format, root, must(datum.FromLiteral(must(planfile.ParseLiteral(order)), root.Type())))))
	in := &expression.Input{
		RawKey: []byte("k1"), TimestampMillis: 1700000000123, Partition: 2, Offset: 118,
		Headers: []expression.Header{{Key: "h", Value: []byte("1")}, {Key: "empty"}, {Key: "h", Value: []byte("2")}},
	}
	in.Docs[expression.Source] = expression.Doc{Format: avro.Format, Tree: tree, Ref: must(root.Read(tree))}
	return expression.Types{expression.Source: root.Type()}, in
}

var types, input = orderInput()

func check(text string) (*expression.Program, error) {
	e, err := expression.Parse(text)
	if err != nil {
		return nil, err
	}
	return e.Check(types)
}

// rows splits a table whose lines are "expression  =>  expectation".
func rows(table string) map[string]string {
	out := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(table)) {
		text, want, _ := strings.Cut(line, " => ")
		out[strings.TrimSpace(text)] = strings.TrimSpace(want)
	}
	return out
}

func TestResultsAndTheirTypes(t *testing.T) {
	var m expression.Machine
	for text, want := range rows(`
		lower(split(email, "@")[1]) => "example.com" nullable string
		[split(email, "@")[0], split(email, "@")[2], split(email, "@")[-1]] => ["Ada",null,"Example.COM"] array<nullable string>
		[split("né", "")[1], split("né", "")[2], split("", "@")[0], split(note, "@")[0]] => ["é",null,"",null] array<nullable string>
		split("a.b.c", ".", 2)[1] => "b.c" nullable string
		count + 1 => 4 long
		type != "TEST" && count in [1, 3.0] => true boolean
		date + 1 => "2024-03-01" date
		count(items, .qty > count) => 1 long
		0.1 + 0.2 == 0.3 => true boolean
		0.12345678901234567890123 => 0.12345678901234567890123 decimal
		len("é") + 1_0.5 => 11.5 decimal
		int(19.99 * 100) => 1999 long
		total * count => 59.97 decimal
		decimal(big) + 1 => 9223372036854775808 decimal
		7 / 2 => 3.5 decimal
		1000 / 10 => 100 decimal
		10.00 / 4 => 2.50 decimal
		2 / 3 => 0.6666666666666666666666666666666667 decimal
		[div(-7, 2), -7 % 2] => [-3,-1] array<long>
		7.5 % 2 => 1.5 decimal
		2 ** -2 => 0.25 decimal
		ratio == 0.1 => true boolean
		ratio * 2 => 0.2 double
		[round(2.5), round(2.345, 2, "half_even"), floor(-1.5), ceil(1.2), abs(-1.5)] => [3,2.34,-2,2,1.5] array<decimal>
		max(count, 9, 4) => 9 long
		string(nil) => null null
		bonus + 1 => null nullable long
		upper(note) => null nullable string
		customer.name => null nullable string
		note == null && note != "x" => true boolean
		bonus > 1 => null nullable boolean
		(bonus > 1) ?? false => false boolean
		bonus != nil && bonus > 1 => false boolean
		coalesce(note, absent, email, string(1 / 0)) => "Ada@Example.COM" string
		total ?? 0.0 => 19.99 decimal
		count > 1 ? total : 0.0 => 19.99 decimal
		any(absent, .x > 1) => null nullable boolean
		[payload.Put.x, payload.Delete.y] => [7,null] array<nullable long>
		let p = payload; p.Put.x => 7 nullable long
		let count = count * 2; count + $source["count"] => 9 long
		items[0].Item.sku => "a" nullable string
		items[9].sku => null nullable string
		sum(items, .qty * total) => 139.93 decimal
		sum(filter(items, false), .qty * total) => 0 decimal
		map(filter(items, .qty > 2), .sku + string(#index)) => ["b0"] array<string>
		join(keys(attrs), ",") => "z,a" nullable string
		attrs.a + attrs["z"] => "firstlast" nullable string
		[only([]), only([bonus, 4]), only(absent)] => [null,4,null] array<any>
		only(filter(items, .qty > 2)).sku => "b" nullable string
		map(toPairs(attrs), .key + "=" + .value) => ["z=last","a=first"] array<string>
		fromPairs(toPairs(attrs)) => {"z":"last","a":"first"} map<string>
		string(toJSON(fromPairs(map(reverse(items), [.sku, .qty])))) => "{\"b\":5,\"a\":2}" nullable string
		count > 1 ? count : fail("too few") => 3 nullable long
		[branch("A", note) == null, branch("A", count).A == 3] => [true,true] array<boolean>
		sort(uniq([3, 1, 3])) => [1,3] array<long>
		"héllo"[1:-2] => "él" string
		email matches "^A.*COM$" => true boolean
		regex_extract(email, "@(\\w+)") => "Example" nullable string
		sha256("abc")[:8] => "ba7816bf" string
		fromJSON("{\"a\": [9007199254740993, 0.10]}").a => [9007199254740993,0.10] unknown
		{b: count, a: note} => {"b":3,"a":null} unknown
		[try_long("n/a"), try_long("42")] => [null,42] array<nullable long>
		timestamp_millis(millis) == $timestamp => true boolean
		timestamp_millis($timestamp) => "2023-11-14T22:13:20.123Z" timestamp-nanos
		epoch_micros($timestamp) => 1700000000123000 long
		epoch_seconds($timestamp, "floor") => 1700000000 long
		date($timestamp, "Asia/Tokyo") => "2023-11-15" date
		hour($timestamp, "Europe/Berlin") => 23 long
		format_time($timestamp, "dd/MM/yyyy HH:mm", "UTC") => "14/11/2023 22:13" string
		parse_date("29.02.2024", "dd.MM.yyyy") == date => true boolean
		$timestamp - duration("PT1.5S") => "2023-11-14T22:13:18.623Z" timestamp-nanos
		$timestamp - timestamp_seconds(1700000001) => "PT-0.877S" duration
		[$partition, $offset] => [2,118] array<long>
		$key == "k1" && string($headers.h) == "2" && "empty" in $headers => true boolean`) {
		p, err := check(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		v, err := p.Run(&m, input)
		typ := "unknown"
		if p.Type() != nil {
			typ = p.Type().String()
		}
		if got := string(value.AppendJSON(nil, v)) + " " + typ; err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRecordErrorsKeepContentsOutOfTheReason(t *testing.T) {
	for text, want := range rows(`
		big + 1 => overflow a long
		only(items) => has more than one item
		fromPairs([[email, 1], [email, 2]]) => is the key of two pairs
		fromPairs([[note, 1]]) => cannot be a key
		fromPairs([[email, 1, 2]]) => is not a pair
		fromPairs([{key: email, other: 2}]) => is not a pair
		count > 5 ? count : fail("too few") => too few
		-big - 2 => overflow a long
		big * 2 => overflow a long
		-(-big - 1) => overflow a long
		sum([big, 1]) => overflow a long
		count / 0 => divided by zero
		count % 0 => divided by zero
		ratio / 0 => divided by zero
		long(total) => would lose digits
		long(email) => is not a long
		epoch_seconds($timestamp) => would lose digits
		date($timestamp, email) => stops a conversion
		try_date($timestamp, email) => stops a conversion
		bonus > 1 ? 1 : 2 => a condition is null
		!(bonus > 1) => a condition is null
		any(items, .qty > bonus) => a condition is null
		fromJSON("true") + 1 => are not values that + can take
		2 ** big => limit of 10000 digits
		repeat(email, big) => limit of work
		let a = split(repeat("x", 9999), ""); count(a, count(a, # == "y") > 0) => limit of work
		let a = [email];` + strings.Repeat(" let a = [a, a];", 60) + ` a == a => limit of work`) {
		_, err := must(check(text)).Run(new(expression.Machine), input)
		fault, ok := errors.AsType[*codec.DataError](err)
		if !ok || !strings.Contains(fault.Reason, want) || strings.Contains(fault.Reason, "Ada") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWrongExpressionsAreRefusedBeforeAnyRecord(t *testing.T) {
	for text, want := range rows(`
		toPairs(items) => toPairs cannot take (an array)
		fromPairs(attrs) => fromPairs cannot take
		fromPairs(items) => not pairs of a key and a value
		fromPairs([1, 2]) => not pairs of a key and a value
		map(toPairs(attrs), .value - 1) => - cannot take (text, an integer)
		branch(email, 1) => must be text in quotes
		branch("A") => takes a name and a value
		fail(email) => must be text in quotes
		email - 1 => - cannot take (text, an integer)
		count == "3" => an integer never equals text
		count in ["3"] => an integer never equals text
		$timestamp > "2024" => > cannot take
		count ? 1 : 2 => not a boolean
		map(items, .sku * 2) => * cannot take
		sum(items, .sku) => sum adds numbers
		lower() => lower cannot take ()
		now() => there is no function now
		$timestamp.Local() => no methods
		$env.email => there is no $env
		$source[email] => computed name
		1..1000000000 => not available
		$item.qty => $item has no element
		email matches "(" => missing closing )
		email matches email => not a literal
		date($timestamp) => needs the option zone
		date($timestamp, "Local") => unknown time zone
		round(total, 1, "up") => unknown round
		count + => unexpected token
		1; 2 => not used
		` + strings.Repeat("(", 40) + "true" + strings.Repeat(" ?: true)", 40) + ` => limit of 50000 parts`) {
		_, err := check(text)
		fault, ok := errors.AsType[*expression.Error](err)
		if !ok || !strings.Contains(fault.Message, want) || fault.Remedy == "" || fault.Column < 1 {
			t.Errorf("%s: got %#v, want %q with a remedy", text, err, want)
		}
	}
}

func TestMistypedMembersAreReported(t *testing.T) {
	for text, want := range rows(`
		emial => email
		customer.nane => name
		any(items, .qyt > 1) => qty
		let c = customer; c?.nane => name
		first(items).qyt => qty
		payload.Putt.x => Put`) {
		missing := must(check(text)).Missing()
		if len(missing) != 1 || !strings.Contains(text, missing[0].Name) || !strings.Contains(strings.Join(missing[0].Known(), " "), want) {
			t.Errorf("%s: missing %+v, want one beside %s", text, missing, want)
		}
	}
}

func TestReadsNameEachPathOnce(t *testing.T) {
	got := must(expression.Parse(`let v = a.b; v.c + a.b + $key["odd name"] + sum(items, .qty * $item.n) + xs[i].y`)).Reads()
	want := []expression.Read{
		{Members: []string{"a", "b"}}, {Root: expression.Key, Members: []string{"odd name"}}, {Members: []string{"items"}},
		{Root: expression.Item, Members: []string{"n"}}, {Members: []string{"xs"}}, {Members: []string{"i"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestShortcut(t *testing.T) {
	read, as, unit, ok := must(expression.Parse("timestamp_millis(a.b)")).Shortcut()
	if !ok || len(read.Members) != 2 || as.Kind != model.Timestamp || unit != model.Millis {
		t.Errorf("got %v, %v, %v, %v", read, as, unit, ok)
	}
	for text, want := range map[string]bool{"a": true, "a + 1": false, "lower(a)": false, "timestamp_millis(a + 1)": false, "$offset": false, "null": false} {
		if _, _, _, ok := must(expression.Parse(text)).Shortcut(); ok != want {
			t.Errorf("%s: %v", text, ok)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{`lower(split(email, "@")[1])`, `sum(items, .qty * total) / 3`, `{a: [date, nil]}.a[0] ?? $key`, `items | map(#.sku) | max()`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := check(text)
		if _, ok := errors.AsType[*expression.Error](err); err != nil && !ok {
			t.Fatal(err)
		} else if err == nil {
			// The VM turns a panic into this error.
			if _, err := p.Run(new(expression.Machine), input); err != nil && strings.HasSuffix(err.Error(), "stopped the expression") {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkEmailDomain(b *testing.B) {
	p := must(check(`lower(split(email, "@")[1])`))
	var m expression.Machine
	b.ReportAllocs()
	for b.Loop() {
		must(p.Run(&m, input))
	}
}
