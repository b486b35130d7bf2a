package program_test

import (
	"math"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/plantest"
)

const (
	kolkata = "2024-01-01T00:30:00.12+05:30"
	quoted  = `"` + kolkata + `"`
	anID    = "123e4567-e89b-12d3-a456-426614174000"
)

var (
	avroText, jsonText, protoText = inAvro("string"), inJSON(`{"type":"string"}`), inProtobuf("string x = 1")

	zoned     = inAvro(debezium("string", "ZonedTimestamp"))
	microTime = inAvro(debezium("long", "MicroTime"))
	millis    = inAvro("?timestamp-millis")
	dateTime  = inJSON(`{"type":"string","format":"date-time"}`)
	base64    = inJSON(`{"type":"string","contentEncoding":"base64"}`)
	integer   = inJSON(`{"type":"integer"}`)
	number    = inJSON(`{"type":"number"}`)
	untyped   = inJSON(`{}`)
	tinyInt   = inAvro(`{"type":"int","connect.type":"int8"}`)
)

func TestTextThatStaysTextKeepsItsCharacters(t *testing.T) {
	times := inJSON(`{"type":"array","items":{"type":"string","format":"date-time"}}`)
	clock := inJSON(`{"type":"string","format":"time"}`)
	check(t, []change{
		{zoned, avroText, "cast: x", avroString(kolkata), quoted},
		{zoned, protoText, "cast: x", avroString("infinity"), `"infinity"`},
		{zoned, dateTime, "", avroString(kolkata), quoted},
		{zoned, untyped, "cast: x", avroString(kolkata), quoted},
		{dateTime, jsonText, "cast: x", jsonX(quoted), quoted},
		{dateTime, zoned, "", jsonX(quoted), quoted},
		{avroText, zoned, "cast: x", avroString(kolkata), quoted},
		{jsonText, dateTime, "cast: x", jsonX(`"1998-12-31T23:59:60Z"`), `"1998-12-31T23:59:60Z"`},
		{untyped, dateTime, "cast: x", jsonX(quoted), quoted},
		{jsonText, clock, "cast: x", jsonX(`"10:00:00+02:00"`), `"10:00:00+02:00"`},
		{clock, avroText, "cast: x", jsonX(`"10:00:00+02:00"`), `"10:00:00+02:00"`},
		{inAvro(debezium("string", "IsoDate")), avroText, "cast: x", avroString("2024-01-31Z"), `"2024-01-31Z"`},
		{inAvro(debezium("string", "Interval")), avroText, "cast: x", avroString("P1Y2M3DT4H5M6.78S"), `"P1Y2M3DT4H5M6.78S"`},
		{base64, jsonText, "cast: x", jsonX(`"aGk="`), `"aGk="`},
		{jsonText, base64, "cast: x", jsonX(`"aGk="`), `"aGk="`},
		{jsonText, base64, "cast: x", jsonX(`"hi"`), "!is not base64"},

		// Inside expressions and containers too.
		{zoned, avroText, "set: x, expr: 'string(x)'", avroString(kolkata), quoted},
		{zoned, zoned, "set: x, expr: 'year(x, \"UTC\") > 2000 ? x : $timestamp'", avroString(kolkata), quoted},
		{times, avroText, "set: x, expr: 'join(map(x, string(#)))'", jsonX("[" + quoted + "]"), quoted},
		{times, untyped, "", jsonX("[" + quoted + "]"), "[" + quoted + "]"},
		{dateTime, untyped, "set: x, expr: 'fromJSON(toJSON(x))' | cast: x", jsonX(quoted), quoted},
		{base64, jsonText, "set: x, expr: 'string(x)'", jsonX(`"aGk="`), `"aGk="`},

		// An option says how to write it, as does a target that does not admit the text.
		{zoned, avroText, "cast: x, zone: UTC", avroString(kolkata), `"2023-12-31T19:00:00.120Z"`},
		{base64, jsonText, "cast: x, encoding: utf8", jsonX(`"aGk="`), `"hi"`},
		{jsonText, base64, "cast: x, encoding: utf8", jsonX(`"hi"`), `"aGk="`},
		{jsonText, dateTime, "cast: x", jsonX(`"2024-01-01 00:30+01"`), `"2023-12-31T23:30:00Z"`},
		{zoned, inAvro(debezium("string", "IsoTimestamp")), "", avroString(kolkata), `"2023-12-31T19:00:00.12Z"`},
		{inAvro(debezium("string", "IsoDate")), inJSON(`{"type":"string","format":"date"}`), "", avroString("2024-01-31Z"), `"2024-01-31"`},
	})
}

func TestAValueThatBreaksItsAnnotationCanBeReadAndMended(t *testing.T) {
	infinity, flag := avroString("infinity"), inAvro("boolean")
	stamp, negativeNanos := inProtobuf("google.protobuf.Timestamp x = 1"), "\x0a\x06\x10\xff\xff\xff\xff\x0f"
	letters := inJSON(`{"enum":["A","B"]}`)
	check(t, []change{
		{zoned, millis, "cast: x", infinity, `!x: "infinity" is not a date-time`},
		{zoned, zoned, "", infinity, `"infinity"`},
		{zoned, dateTime, "", infinity, `!"infinity" is not a date-time`},
		{zoned, millis, "set: x, expr: 'try_timestamp(x)'", infinity, "null"},
		{zoned, avroText, "set: x, expr: 'string(x)'", infinity, `"infinity"`},
		{zoned, flag, "set: x, expr: 'x != null && string(x) == \"infinity\"'", infinity, "true"},
		{zoned, flag, "set: x, expr: 'x > $timestamp'", infinity, `!"infinity" is not a date-time`},
		{zoned, avroText, "set: x, expr: 'format_time(x, \"yyyy\", \"UTC\")'", infinity, "!is not"},
		{dateTime, millis, "cast: x, zone: Europe/Berlin", jsonX(`"2024-01-01T00:30:00"`), `"2023-12-31T23:30:00Z"`},
		{dateTime, dateTime, "cast: x, zone: Europe/Berlin", jsonX(`"2024-01-01T00:30:00"`), `"2023-12-31T23:30:00Z"`},
		{dateTime, dateTime, "cast: x, zone: Europe/Berlin", jsonX(quoted), quoted},
		{dateTime, millis, "cast: x, format: dd.MM.yyyy, zone: UTC", jsonX(`"31.01.2024"`), `"2024-01-31T00:00:00Z"`},
		{dateTime, millis, "cast: x, format: dd.MM.yyyy, zone: UTC", jsonX(quoted), `"2023-12-31T19:00:00.120Z"`},
		{dateTime, millis, "set: x, expr: 'timestamp(x, \"+01:00\")'", jsonX(`"2024-01-01T00:30:00"`), `"2023-12-31T23:30:00Z"`},
		{dateTime, millis, "set: x, expr: 'parse_timestamp(x, \"dd.MM.yyyy\", \"UTC\")'", jsonX(`"31.01.2024"`), `"2024-01-31T00:00:00Z"`},
		{dateTime, millis, "set: x, expr: 'x ?? $timestamp' | cast: x, zone: UTC", jsonX(`"2024-01-01T00:30:00"`), `"2024-01-01T00:30:00Z"`},
		{base64, inAvro("bytes"), "", jsonX(`"%%"`), "!is not base64"},
		{base64, inAvro("?bytes"), "set: x, expr: 'try_bytes(x)'", jsonX(`"%%"`), "null"},
		{inJSON(`{"type":"string","format":"uuid"}`), avroText, "cast: x", jsonX(`"n/a"`), `"n/a"`},
		{inJSON(`{"type":"string","format":"uuid"}`), inAvro("bytes"), "cast: x", jsonX(`"n/a"`), "!is not a UUID"},
		{letters, letters, "cast: x, symbols: {old: B}", jsonX(`"old"`), `"B"`},
		{letters, avroText, "set: x, expr: 'upper(x)'", jsonX(`"old"`), `"OLD"`},
		{stamp, millis, "set: x, expr: 'try_timestamp(x)'", negativeNanos, "null"},
		{stamp, avroText, "set: x, expr: 'string(x)'", negativeNanos, `"{\"seconds\":0,\"nanos\":-1}"`},
		{stamp, avroText, "cast: x", negativeNanos, "!is not a valid google.protobuf.Timestamp"},
		{inAvro(plantest.Decimal(4, 2)), inAvro("?double"), "set: x, expr: 'try_double(x)'", avroString(""), "null"},
		{tinyInt, inAvro("long"), "set: x, expr: 'x + 1'", avroLong(300), "301"},
	})
}

func TestWhatIsShownIsWhatIsStored(t *testing.T) {
	for _, c := range []change{
		{from: zoned, in: avroString(kolkata), want: quoted},
		{from: zoned, in: avroString("infinity"), want: `"infinity"`},
		{from: dateTime, in: jsonX(quoted), want: quoted},
		{from: microTime, in: avroLong(-600_000_000), want: `"-00:10:00"`},
		{from: microTime, in: avroLong(math.MaxInt64), want: "9223372036854775807"},
		{from: integer, in: jsonX("18446744073709551615"), want: "18446744073709551615"},
		{from: inProtobuf("google.type.Date x = 1"), in: "\x0a\x04\x10\x0c\x18\x19", want: `{"year":0,"month":12,"day":25}`},
	} {
		c.to = c.from
		source := c.load().Values[0].From[0]
		record, err := datum.Decode(source.Schema.Format, source.Codec, []byte(c.in))
		if got := string(value.AppendJSON(nil, record)); err != nil || got != jsonX(c.want) {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestTimesBeyondOneDay(t *testing.T) {
	check(t, []change{
		{microTime, avroText, "cast: x", avroLong(-600_000_000), `"-00:10:00"`},
		{microTime, avroText, "cast: x", avroLong(-1), `"-00:00:00.000001"`},
		{microTime, avroText, "set: x, expr: 'string(x)'", avroLong(-3020399_000_000), `"-838:59:59"`},
		{avroText, microTime, "cast: x", avroString("-00:10:00.5"), `"-00:10:00.500"`},
		{microTime, inAvro(debezium("int", "Time")), "cast: x", avroLong(90_000_000_000), `"25:00:00"`},
		{inAvro("long"), microTime, "cast: x, unit: seconds", avroLong(-600), `"-00:10:00"`},
		{microTime, inAvro(logical("long", "time-micros")), "", avroLong(-1), "!stays within one day"},
		{microTime, inAvro("?" + logical("long", "time-micros")), "set: x, expr: 'try_time(x)'", avroLong(-1), "null"},
		{avroText, inAvro(logical("long", "time-micros")), "cast: x", avroString("25:00:00"), "!is not a time"},
	})
}

func TestNoNumberChangesWithoutRound(t *testing.T) {
	const largest = "18446744073709551615"
	float, double, unsigned := inAvro("float"), inAvro("double"), inProtobuf("uint64 x = 1")
	const allOnes, float1700000128 = "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\xe3\xa7\xca\x4e"
	check(t, []change{
		{inAvro("int"), float, "cast: x", avroLong(1700000100), "!would lose digits"},
		{inAvro("int"), float, "cast: x, round: down", avroLong(1700000100), "1700000000"},
		{avroText, float, "cast: x", avroString("1700000100"), "!would lose digits"},
		{number, float, "cast: x", jsonX("1700000100.0"), "!would lose digits"},
		{number, double, "cast: x", jsonX("1152921504606847000"), "!would lose digits"},
		{number, double, "cast: x", jsonX("6.02e23"), "6.02e+23"},
		{inAvro("long"), double, "set: x, expr: 'double(x)'", avroLong(1152921504606847000), "!would lose digits"},
		{float, avroText, "cast: x", float1700000128, `"1700000128"`},
		{float, number, "cast: x", float1700000128, "1700000128"},

		{unsigned, integer, "", allOnes, largest},
		{integer, unsigned, "cast: x", jsonX(largest), largest},
		{integer, inAvro(plantest.Decimal(20, 0)), "", jsonX(largest), largest},
		{integer, avroText, "cast: x", jsonX(largest), `"` + largest + `"`},
		{avroText, integer, "cast: x", avroString(largest), largest},
		{avroText, integer, "cast: x", avroString("1.0"), "!is not a long"},
		{number, integer, "cast: x", jsonX(largest + ".0"), largest},
		{untyped, integer, "cast: x", jsonX(largest), largest},
		{integer, integer, "set: x, expr: 'x > 0 ? x : 0'", jsonX(largest), largest},
		{integer, integer, "set: x, expr: 'decimal(x) + 1'", jsonX(largest), "18446744073709551616"},
		{integer, inAvro("long"), "", jsonX(largest), "!out of range for a long"},
		{integer, millis, "set: x, expr: 'timestamp_millis(x)'", jsonX(largest), "!timestamp"},
	})
}

func TestAValueThatBreaksItsTypeMustFitTheTarget(t *testing.T) {
	small, textID := inAvro(plantest.Decimal(2, 1)), inAvro(logical("string", "uuid"))
	fixedID := inAvro(`{"type":"fixed","name":"Id","size":16,"logicalType":"uuid"}`)
	short := inAvro(`{"type":"int","connect.type":"int16"}`)
	check(t, []change{
		{textID, fixedID, "", avroString(anID), `"` + anID + `"`},
		{textID, fixedID, "", avroString("x" + anID + "y"), "!is not a uuid"},
		{textID, fixedID, "", avroString("urn:uuid:" + anID), "!is not a uuid"},
		{small, inAvro(plantest.Decimal(3, 1)), "", avroString("\x30\x39"), "!1234.5 is out of range"},
		{small, inAvro(plantest.Decimal(5, 1)), "", avroString("\x30\x39"), "1234.5"},
		{tinyInt, short, "", avroLong(300), "300"},
		{tinyInt, short, "", avroLong(70000), "!out of range"},
		{inJSON(`{"type":"integer","connect.type":"int8"}`), inJSON(`{"type":"integer","connect.type":"int16"}`), "", jsonX("70000"), "!out of range"},
		{inProtobuf(`int32 x = 1 [(confluent.field_meta) = {params: [{key: "connect.type", value: "int8"}]}]`), short, "", "\x08\xac\x02", "300"},
		{inAvro(logical("int", "time-millis")), inAvro(logical("long", "time-micros")), "cast: x", avroLong(-5), "!within one day"},
	})
}

func TestCastsOfAnnotatedValuesDoNotAllocate(t *testing.T) {
	for _, c := range []change{
		{from: zoned, to: avroText, steps: "cast: x", in: avroString("infinity")},
		{from: zoned, to: millis, steps: "cast: x", in: avroString(kolkata)},
		{from: zoned, to: dateTime, in: avroString(kolkata)},
		{from: millis, to: dateTime, steps: "cast: x", in: avroLong(1) + avroLong(1700000000123)},
		{from: inAvro(debezium("string", "Interval")), to: inAvro(debezium("long", "MicroDuration")), steps: "cast: x", in: avroString("P0Y0M0DT4H5M6.78S")},
		{from: base64, to: inAvro("bytes"), in: jsonX(`"aGk="`)},
		{from: integer, to: inProtobuf("uint64 x = 1"), steps: "cast: x", in: jsonX("18446744073709551615")},
		{from: inProtobuf("uint64 x = 1"), to: integer, in: "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"},
		{from: inAvro(plantest.Decimal(5, 1)), to: inAvro(plantest.Decimal(9, 1)), in: avroString("\x30\x39")},
	} {
		run, payload := compile(c.load()), []byte(c.in)
		var err error
		if n := testing.AllocsPerRun(10, func() { _, err = run(payload) }); n != 0 || err != nil {
			t.Errorf("%q: %v allocations, %v", c.in, n, err)
		}
	}
}
