package program_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestAnOptionMeansTheSameInsideAnExpression(t *testing.T) {
	const float1999 = "\x85\xeb\x9f\x41" // 19.99, and as a double 19.989999771118164
	float, cents := inAvro("float"), inAvro(plantest.Decimal(6, 2))
	items := func(n, state string) schemaFile {
		return inAvro(plantest.Array(plantest.Record("Item", "n "+n, "state "+state)))
	}
	states := plantest.Enum("State", "A", "B")
	from, to := items("?long", states), items("timestamp-millis", states)
	two := avroLong(2) + avroLong(1) + avroLong(60) + avroLong(0) + avroLong(0) + avroLong(1) + avroLong(0)
	const converted = `[{"n":"1970-01-01T00:01:00Z","state":"B"},{"n":"1970-01-01T00:00:00Z","state":"A"}]`
	const casts = "cast: 'x[].n', unit: seconds, if_null: 0 | cast: <Item>.state, symbols: {A: B, B: A}"
	check(t, []change{
		{float, cents, "cast: x, round: floor", float1999, "19.99"},
		{float, cents, "set: x, expr: 'x > 0 ? x : 0' | cast: x, round: floor", float1999, "19.99"},
		{float, cents, "set: x, expr: 'round(x, 2, \"floor\")'", float1999, "19.99"},
		{float, avroText, "set: x, expr: 'string(x)'", float1999, `"19.99"`},

		{from, to, casts, two, converted},
		{from, to, "set: x, expr: 'filter(x, true)' | " + casts, two, converted},
		{inAvro("timestamp-millis"), untyped, "set: x, expr: '{on: [x]}' | cast: x, format: yyyy-MM-dd, zone: UTC", avroLong(0), `{"on":["1970-01-01"]}`},
	})
}

func TestIfNullAppliesToANullableTargetToo(t *testing.T) {
	nullable := inAvro("?long")
	check(t, []change{
		{nullable, nullable, "cast: x, if_null: 7", avroLong(0), "7"},
		{nullable, nullable, "set: x, expr: 'x + 1' | cast: x, if_null: 7", avroLong(0), "7"},
		{inAvro("long"), nullable, "cast: x, if_null: 7", avroLong(0), "?needs `if_null`"},
	})
}

func TestRoundAppliesToDigitsBeyondNanoseconds(t *testing.T) {
	nanos := inAvro("timestamp-nanos")
	at := func(fraction string) string { return avroString("2024-01-01T00:00:00." + fraction + "Z") }
	want := func(fraction string) string { return `"2024-01-01T00:00:00.` + fraction + `Z"` }
	check(t, []change{
		{avroText, nanos, "cast: x", at("1234567891"), "!would lose digits"},
		{avroText, nanos, "cast: x", at("123456789000"), want("123456789")},
		{avroText, nanos, "cast: x, round: half_even", at("1234567885"), want("123456788")},
		{avroText, nanos, "cast: x, round: half_even", at("12345678851"), want("123456789")},
		{avroText, nanos, "cast: x, round: down", avroString("1969-12-31T23:59:59.9999999991Z"), `"1970-01-01T00:00:00Z"`},
		{zoned, millis, "cast: x, round: half_even", at("1225000001"), want("123")},
	})
}

func TestAnAnnotationThatCannotBeHonouredIsAFinding(t *testing.T) {
	noPrecision := inAvro(`{"type":"bytes","logicalType":"decimal","scale":2}`)
	refused := "!the annotation decimal cannot be honoured"
	changes := []change{
		{noPrecision, inAvro("bytes"), "", avroString("1"), `"MQ=="`},
		{noPrecision, avroText, "cast: x", avroString("1"), refused},
		{noPrecision, avroText, "set: x, expr: 'string(x)'", avroString("1"), refused},
		{noPrecision, avroText, "cast: x, encoding: hex", avroString("1"), `"31"`},
		{avroText, noPrecision, "cast: x", avroString("1"), refused},
		{inAvro(`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":9}`), inAvro("bytes"), "", "1", `"MQ=="`},
		{inAvro(logical("int", "timestamp-millis")), inAvro("long"), "", avroLong(1), "1"},
	}
	check(t, changes)
	for _, c := range changes {
		if found := fmt.Sprint(c.load().Findings); !strings.Contains(found, "cannot be honoured") {
			t.Errorf("%s to %s: no finding in %s", c.from.text, c.to.text, found)
		}
	}
}

func TestACarriedFieldIsMarkedIfItsTargetHoldsLess(t *testing.T) {
	short := inJSON(`{"type":"string","maxLength":3}`)
	for _, c := range []struct {
		from, to schemaFile
		canFail  bool
	}{
		{integer, inAvro("long"), true},
		{inAvro("long"), integer, false},
		{inAvro("double"), inJSON(`{"type":"number","connect.type":"float64"}`), true},
		{microTime, inAvro(logical("long", "time-micros")), true},
		{inAvro(logical("int", "date")), inProtobuf("google.type.Date x = 1"), true},
		{avroText, short, true},
		{inAvro("int"), inJSON(`{"type":"integer","allOf":[{"minimum":0}]}`), true},
		{short, short, false},
		{dateTime, dateTime, false},
		{inAvro(plantest.Decimal(4, 2)), inAvro(plantest.Decimal(6, 2)), false},
	} {
		p := change{from: c.from, to: c.to}.load()
		changes, _ := p.Values[0].Steps.Changes()
		if got := len(changes) > 0 && changes[0].CanFail; got != c.canFail || len(p.Findings) > 0 {
			t.Errorf("%s to %s: %v, %v", c.from.text, c.to.text, changes, p.Findings)
		}
	}
}

func TestUndeclaredMembersAreNotLostInAnExpression(t *testing.T) {
	const address = `{"type":"object","properties":{"city":{"type":"string"}}}`
	object := func(properties string) schemaFile {
		return schemaFile{".json", `{"type":"object","properties":{` + properties + `}}`}
	}
	from, in := object(`"a":`+address), `{"a":{"city":"Oslo","zip":1}}`
	const lost = `!"zip" is a field that the source schema does not declare`
	check(t, []change{
		{from, jsonText, "set: x, expr: 'toJSON(a)' | drop: a", in, lost},
		{from, untyped, "set: x, expr: '{home: [a]}' | drop: a", in, lost},
		{from, inAvro("?" + plantest.Record("A", "city ?string")), "set: x, expr: 'a ?? null' | drop: a", in, lost},
		{from, object(`"x":` + address), "set: x, expr: 'a ?? null' | drop: a", in, `{"city":"Oslo","zip":1}`},
		{from, jsonText, "unknown: drop | set: x, expr: 'toJSON(a)' | drop: a", in, `"{\"city\":\"Oslo\"}"`},
		{from, jsonText, "set: x, expr: 'a != null ? join(keys(a)) : \"\"' | drop: a", in, `"city"`},
	})
}

func TestSymbolsNameTheNumbersOfUntypedJSON(t *testing.T) {
	to := inAvro(plantest.Enum("State", "A", "B"))
	check(t, []change{
		{untyped, to, "cast: x, symbols: {1: B}", jsonX("1"), `"B"`},
		{untyped, to, "cast: x, symbols: {1: B}", jsonX("2"), "!is not a symbol"},
	})
}

// The first release knew no MicroDuration in JSON Schema, so its plans take one for a long.
func TestAnExpressionMayTakeATypeForWhatItIsStoredAs(t *testing.T) {
	micros := inJSON(`{"type":"integer","title":"io.debezium.time.MicroDuration"}`)
	check(t, []change{
		{micros, inAvro("long"), "set: x, expr: 'x ?? 0'", jsonX("5"), "5"},
		{micros, inAvro("double"), "set: x, expr: 'nullif(x, null)' | cast: x", jsonX("5"), "5"},
		{number, micros, "set: x, expr: 'x * 1000' | cast: x, round: down", jsonX("0.0055"), `"PT0.000005S"`},
	})
}
