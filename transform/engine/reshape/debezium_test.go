package reshape_test

import (
	"fmt"
	"strings"
	"testing"
)

// column is a Connect schema. Its methods declare it as each of Confluent's converters does.
type column struct {
	name, stored string
	parameters   string   // as JSON members
	fields       []string // of a struct: "name type", all optional
}

func debezium(name, stored string) column { return column{name: "io.debezium." + name, stored: stored} }

func structured(name string, fields ...string) column {
	return column{name: "io.debezium.time.Structured" + name, fields: fields}
}

func (c column) avro() side {
	stored := map[string]string{"int32": "int", "int64": "long", "string": "string", "bytes": "bytes"}
	if c.fields == nil {
		return avro(fmt.Sprintf(`{"type":%q,"connect.name":%q,"connect.parameters":{%s}}`, stored[c.stored], c.name, c.parameters))
	}
	var fields []string
	for _, f := range c.fields {
		name, typ, _ := strings.Cut(f, " ")
		fields = append(fields, name+" ?"+stored[typ])
	}
	return avro(record(c.name, fields...))
}

func connectJSON(stored string) string {
	if strings.HasPrefix(stored, "int") {
		return fmt.Sprintf(`"type":"integer","connect.type":%q`, stored)
	}
	return map[string]string{"string": `"type":"string"`, "bytes": `"type":"string","connect.type":"bytes"`}[stored]
}

func (c column) json() side {
	if c.fields == nil {
		return jsonSchema(fmt.Sprintf(`{%s,"title":%q,"connect.parameters":{%s}}`, connectJSON(c.stored), c.name, c.parameters))
	}
	var fields []string
	for _, f := range c.fields {
		name, typ, _ := strings.Cut(f, " ")
		fields = append(fields, fmt.Sprintf(`%q:{"oneOf":[{"type":"null"},{%s}]}`, name, connectJSON(typ)))
	}
	return jsonSchema(fmt.Sprintf(`{"type":"object","title":%q,"properties":{%s}}`, c.name, strings.Join(fields, ",")))
}

func (c column) protobuf() side {
	name, body := c.name[strings.LastIndex(c.name, ".")+1:], ""
	for i, f := range c.fields {
		field, typ, _ := strings.Cut(f, " ")
		body += fmt.Sprintf("%s %s = %d; ", typ, field, i+1)
	}
	return protobuf(name, "message "+name+" { "+body+"}")
}

var (
	day   = []string{"year int32", "month int32", "day int32"}
	clock = []string{"hour int32", "minute int32", "second int32", "nanos int32", "precision int32"}

	negativeScale = column{name: "org.apache.kafka.connect.data.Decimal", stored: "bytes", parameters: `"scale":"-2"`}
	variableScale = column{name: "io.debezium.data.VariableScaleDecimal", fields: []string{"scale int32", "value bytes"}}
)

func fields(groups ...any) []string {
	var all []string
	for _, group := range groups {
		if one, ok := group.(string); ok {
			group = []string{one}
		}
		all = append(all, group.([]string)...)
	}
	return all
}

// Each type means the same in every format that keeps its name, and the planner drafts its cast.
func TestEveryNameMeansTheSameInEachFormat(t *testing.T) {
	date, clockTime := protobuf("google.type.Date"), protobuf("google.type.TimeOfDay")
	instant, duration := protobuf("google.protobuf.Timestamp"), protobuf("google.protobuf.Duration")
	const (
		leapDay = `"year":2024,"month":2,"day":29`
		noon    = `"hour":12,"minute":0,"second":1,"nanos":5`
	)
	for _, c := range []struct {
		column
		in         string
		natural    side
		want, text string
	}{
		{debezium("time.Date", "int32"), `19782`, date, `{` + leapDay + `}`, "2024-02-29"},
		{debezium("time.IsoDate", "string"), `"2024-02-29Z"`, date, `{` + leapDay + `}`, "2024-02-29Z"},
		{debezium("time.MicroTime", "int64"), `3600000000`, clockTime, `{"hours":1}`, "01:00:00"},
		{debezium("time.IsoTime", "string"), `"01:00:00Z"`, clockTime, `{"hours":1}`, "01:00:00Z"},
		{debezium("time.ZonedTime", "string"), `"01:00:00Z"`, clockTime, `{"hours":1}`, "01:00:00Z"},
		{debezium("time.ZonedTimestamp", "string"), `"2024-02-29T12:00:00+01:00"`, instant, `"2024-02-29T11:00:00Z"`, "2024-02-29T12:00:00+01:00"},
		{debezium("time.MicroDuration", "int64"), `-1500000`, duration, `"-1.500s"`, "PT-1.500S"},
		{debezium("time.NanoDuration", "int64"), `1500000000`, duration, `"1.500s"`, "PT1.500S"},
		{debezium("time.Interval", "string"), `"P0Y0M0DT1H0M1.5S"`, duration, `"3601.500s"`, "P0Y0M0DT1H0M1.5S"},
		{debezium("data.EnumSet", "string"), `"A,B"`, avro(array(enum("E", "A", "B"))), `["A","B"]`, "A,B"},
		{debezium("data.Json", "string"), `"{\"a\": [1]}"`, structure, `{"a":[1]}`, `{"a": [1]}`},
		{debezium("data.Bits", "bytes"), `"QQE="`, avro("long"), `321`, ""},
		{negativeScale, `"MQ=="`, avro("long"), `4900`, "4900"},
		{variableScale, `{"scale":2,"value":"/w=="}`, avro("double"), `-0.01`, "-0.01"},
		{structured("Date", fields(day, "specialValue string")...), `{` + leapDay + `}`, date, `{` + leapDay + `}`, "2024-02-29"},
		{structured("Time", clock...), `{` + noon + `}`, clockTime, `{"hours":12,"seconds":1,"nanos":5}`, "12:00:01.000000005"},
		{
			structured("ZonedTime", fields(clock, "offsetSeconds int32")...), `{` + noon + `,"offsetSeconds":0}`,
			clockTime, `{"hours":12,"seconds":1,"nanos":5}`, "12:00:01.000000005Z",
		},
		{
			structured("Timestamp", fields(day, clock, "specialValue string")...), `{` + leapDay + `,` + noon + `}`,
			debezium("time.NanoTimestamp", "int64").json(), `1709208001000000005`, "2024-02-29T12:00:01.000000005",
		},
		{
			structured("ZonedTimestamp", fields(day, clock, "offsetSeconds int32", "zoneId string", "specialValue string")...),
			`{` + leapDay + `,` + noon + `,"offsetSeconds":19800}`, instant, `"2024-02-29T06:30:01.000000005Z"`, "2024-02-29T12:00:01.000000005+05:30",
		},
		{
			structured("Duration", "years int32", "months int32", "days int32", "hours int32", "minutes int32", "seconds int64", "nanos int32", "precision int32"),
			`{"years":0,"months":0,"days":0,"hours":-1,"minutes":0,"seconds":0,"nanos":-500000000}`, duration, `"-3600.500s"`, "PT-3600.500S",
		},
	} {
		sources := map[string]side{"JSON": c.json(), "Avro": c.avro()}
		if c.fields != nil {
			sources["Protobuf"] = c.protobuf()
		}
		for format, from := range sources {
			name := c.name + " in " + format
			changes := map[string]change{name: {from: from, to: c.natural, rows: []string{c.in, c.want}}}
			if c.text != "" {
				changes[name+" to text"] = change{from: from, to: protobuf("string"), rows: []string{c.in, fmt.Sprintf("%q", c.text)}}
			}
			run(t, changes)
		}
	}
}

func TestDebeziumsTypesAreWrittenToo(t *testing.T) {
	duration := structured("Duration", "years int32", "months int32", "days int32", "hours int32", "minutes int32", "seconds int64", "nanos int32", "precision int32")
	date, number := structured("Date", fields(day, "specialValue string")...), jsonSchema(`{"type":"number"}`)
	run(t, map[string]change{
		"a negative scale":      {from: number, to: negativeScale.json(), rows: []string{`4900`, `"MQ=="`, `4950`, "error: would lose digits"}},
		"rounded to it":         {from: number, to: negativeScale.json(), steps: "cast: x, round: half_up", rows: []string{`4850`, `"MQ=="`}},
		"a variable scale":      {from: number, to: variableScale.protobuf(), rows: []string{`-0.01`, `{"scale":2,"value":"/w=="}`}},
		"one record to another": {from: protobuf("google.type.Decimal"), to: variableScale.json(), rows: []string{`{"value":"-0.01"}`, `{"scale":2,"value":"/w=="}`}},
		"a date":                {from: jsonString, to: date.avro(), rows: []string{`"1969-12-31"`, `{"year":1969,"month":12,"day":31,"specialValue":null}`}},
		"a duration": {from: jsonString, to: duration.json(), rows: []string{
			`"P14M3DT-61.5S"`, `{"years":1,"months":2,"days":3,"hours":0,"minutes":-1,"seconds":-1,"nanos":-500000000,"precision":null}`,
		}},
		"a count of micros": {from: jsonString, to: debezium("time.MicroDuration", "int64").json(), rows: []string{`"PT1S"`, `1000000`, `"P1D"`, "error: days"}},
		"a set":             {from: avro(array("string")), to: debezium("data.EnumSet", "string").json(), rows: []string{`["a","b"]`, `"a,b"`, `[]`, `""`, `["a,b"]`, "error: has a comma"}},
		"JSON":              {from: structure, to: debezium("data.Json", "string").json(), rows: []string{`{"a":1}`, `"{\"a\":1}"`}},
		"bits":              {from: avro("long"), to: debezium("data.Bits", "bytes").json(), rows: []string{`321`, `"QQE="`, `0`, `""`, `-1`, "error: out of range"}},
	})
}

func TestPartsThatMakeNoValueAreARecordError(t *testing.T) {
	date := structured("Date", fields(day, "specialValue string")...).json()
	zoned := structured("ZonedTime", fields(clock, "offsetSeconds int32")...).json()
	run(t, map[string]change{
		"dates": {from: date, to: jsonString, rows: []string{
			`{"specialValue":"POSITIVE_INFINITY"}`, `error: "POSITIVE_INFINITY" is not a date`, `{"year":0,"month":0,"day":0}`, "error: [0,0,0] are not", `{"month":1,"day":1}`, "error: [null,1,1]",
		}},
		"an offset": {from: zoned, to: protobuf("google.type.TimeOfDay"), rows: []string{`{"hour":1,"minute":0,"second":0,"nanos":0,"offsetSeconds":60}`, "error: has an offset"}},
		"no digits": {from: variableScale.protobuf(), to: jsonString, rows: []string{`{"scale":1}`, "error: lacks its scale or its digits"}},
		"a value that Debezium did not fetch": {
			from: debezium("data.Json", "string").json(), to: structure, rows: []string{`"__debezium_unavailable_value"`, "error: is not JSON", `"null"`, "absent"},
		},
		"too many bits": {from: debezium("data.Bits", "bytes").json(), to: avro("long"), rows: []string{`"AAAAAAAAAAAB"`, "error: more than the 64 bits"}},
	})
}

func TestExpressionsTakeARecordForItsValue(t *testing.T) {
	date, optional := structured("Date", fields(day, "specialValue string")...).json(), jsonSchema(`{"type":["string","null"]}`)
	const leapDay, infinity = `{"year":2024,"month":2,"day":29}`, `{"specialValue":"POSITIVE_INFINITY"}`
	run(t, map[string]change{
		"in arithmetic": {from: variableScale.json(), to: jsonSchema(`{"type":"number"}`), steps: "set: x, expr: x * 2", rows: []string{`{"scale":1,"value":"Cw=="}`, `2.2`}},
		"beside its parts": {
			from: date, to: jsonString, steps: "set: x, expr: 'x.specialValue ?? string(x)'", rows: []string{leapDay, `"2024-02-29"`, infinity, `"POSITIVE_INFINITY"`},
		},
		"in a try": {from: date, to: optional, steps: "set: x, expr: string(try_date(x))", rows: []string{leapDay, `"2024-02-29"`, infinity, `null`}},
	})
}

func TestPlansMayTakeSomeTypesForWhatIsStored(t *testing.T) {
	micros, integer := debezium("time.MicroDuration", "int64").json(), jsonSchema(`{"type":"integer"}`)
	run(t, map[string]change{
		"a count with no step":     {from: micros, to: avro("long"), steps: noSteps, rows: same(`5`)},
		"into it with no step":     {from: avro("long"), to: micros, steps: noSteps, rows: same(`5`)},
		"text with no step":        {from: debezium("time.Interval", "string").json(), to: jsonString, steps: noSteps, rows: same(`"P1Y"`, `"none"`)},
		"bytes with no step":       {from: negativeScale.json(), to: avro("bytes"), steps: noSteps, rows: same(`"MQ=="`)},
		"in an expression":         {from: micros, to: integer, steps: "set: x, expr: x * 2", rows: []string{`5`, `10`}},
		"from an expression":       {from: integer, to: micros, steps: "set: x, expr: x * 2", rows: []string{`5`, `10`}},
		"never across two units":   {from: micros, to: debezium("time.NanoDuration", "int64").json(), steps: noSteps, rows: []string{`5`, `5000`}},
		"nor with the wrong unit":  {from: micros, to: protobuf("google.protobuf.Duration"), steps: "cast: x, unit: millis", rows: []string{`5000000`, `"5s"`}},
		"nor digits as their text": {from: negativeScale.json(), to: jsonString, steps: "set: x, expr: string(x)", rows: []string{`"MQ=="`, `"4900"`}},
	})
}
