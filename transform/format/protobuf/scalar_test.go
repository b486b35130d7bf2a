package protobuf

import (
	"bytes"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

const scalars = proto3 + imports + `
	message M {
		google.protobuf.Timestamp at = 1;
		google.protobuf.Duration lasts = 2;
		google.type.Date day = 3;
		google.type.TimeOfDay time = 4;
		confluent.type.Decimal free = 5;
		confluent.type.Decimal price = 6 [(confluent.field_meta) = {params: [{key: "precision", value: "4"}, {key: "scale", value: "2"}]}];
		google.protobuf.StringValue text = 7;
		google.protobuf.FloatValue ratio = 8;
		google.protobuf.BoolValue flag = 9;
		optional int32 small = 10 [(confluent.field_meta) = {params: [{key: "connect.type", value: "int8"}]}];
		optional uint32 count = 11;
	}`

func number(t *testing.T, text string) *apd.Decimal {
	t.Helper()
	d, _, err := apd.NewFromString(text)
	check(t, err)
	return d
}

func TestWellKnownTypes(t *testing.T) {
	s := newSubject(t, scalars)
	for _, c := range []struct {
		field, text string
		plain       any
	}{
		{"at", "{}", value.Timestamp{}},
		{"at", "{seconds: 1700000000 nanos: 123000000}", value.Timestamp{Seconds: 1700000000, Nanos: 123000000}},
		{"at", "{seconds: -62135596800}", value.Timestamp{Seconds: -62135596800}},
		{"lasts", "{seconds: -1 nanos: -250000000}", value.Duration{Seconds: -2, Nanos: 750000000}},
		{"lasts", "{nanos: -1}", value.Duration{Seconds: -1, Nanos: 999999999}},
		{"lasts", "{seconds: 90}", value.Duration{Seconds: 90}},
		{"day", "{year: 2024 month: 2 day: 29}", value.Date(19782)},
		{"day", "{year: 1 month: 1 day: 1}", value.Date(-719162)},
		{"day", "{year: 9999 month: 12 day: 31}", value.Date(2932896)},
		{"time", "{hours: 23 minutes: 59 seconds: 58 nanos: 1}", value.Time(86398000000001)},
		{"free", `{value: "\x80" scale: 1}`, number(t, "-12.8")},
		{"free", `{value: "\x00"}`, number(t, "0")},
		{"free", `{value: "\xfe\xff\xff\xff\xff\xff\xff\xff\xff"}`, number(t, "-18446744073709551617")},
		{"price", `{value: "\x07\xcf" precision: 4 scale: 2}`, number(t, "19.99")},
		{"text", "{}", ""},
		{"text", `{value: "é"}`, "é"},
		{"ratio", "{value: 0.5}", 0.5},
		{"flag", "{}", false},
		{"small", "-128", int64(-128)},
	} {
		payload, want := s.marshal(t, c.field+": "+c.text), value.Record{{Name: c.field, Value: c.plain}}
		got, err := datum.Decode(Format, s, payload)
		if err != nil || value.Show(got) != value.Show(want) {
			t.Errorf("%s: %s read as %s, %v; want %s", c.field, c.text, value.Show(got), err, value.Show(want))
		}
		if written, err := datum.Encode(Format, s, want); err != nil || !bytes.Equal(written, payload) {
			t.Errorf("%s: %s written as % x, %v; want % x", c.field, c.text, written, err, payload)
		}
	}
}

func TestDecimalTakesItsDeclaredScale(t *testing.T) {
	s := newSubject(t, scalars)
	for text, want := range map[string]string{`value: "\x03\x0c\xdc" scale: 4`: "19.99", `value: "\x05"`: "5.00", "": "0.00"} {
		got, err := datum.Decode(Format, s, s.marshal(t, "price {"+text+"}"))
		check(t, err)
		if price, _ := got.(value.Record).Get("price"); value.Text(price) != want {
			t.Errorf("{%s} is %v, want %s", text, price, want)
		}
	}
}

func TestInvalidStoredValues(t *testing.T) {
	s := newSubject(t, scalars)
	for text, want := range map[string]string{
		"at {nanos: -1}":                          "at: [0 -1] is not a valid google.protobuf.Timestamp",
		"at {seconds: 253402300800}":              "years 1 to 9999",
		"lasts {seconds: 1 nanos: -1}":            "of one sign",
		"day {year: 2023 month: 2 day: 29}":       "not a valid google.type.Date",
		"day {month: 12 day: 25}":                 "needs a year",
		"time {hours: 24}":                        "not a valid google.type.TimeOfDay",
		`price {value: "\x01" scale: 3}`:          "0.001 does not fit the decimal(4,2)",
		`price {value: "\x64"}`:                   "does not fit the decimal(4,2)",
		`free {value: "\x01" scale: -2000000000}`: "limit of 10000",
		"small: 128":                              "128 does not fit the int8",
	} {
		_, err := datum.DecodeValue(Format, s, s.marshal(t, text))
		wantError(t, err, want)
	}
	_, err := datum.Decode(Format, s, unhex(t, "58 85 80 80 80 10"))
	wantError(t, err, "count: 4294967301 does not fit the uint32")
}

func TestValuesThatDoNotFit(t *testing.T) {
	s := newSubject(t, scalars)
	for _, m := range []value.Member{
		{Name: "at", Value: value.Timestamp{Seconds: 253402300800}},
		{Name: "lasts", Value: value.Duration{Days: 1}},
		{Name: "lasts", Value: value.Duration{Seconds: -315576000001}},
		{Name: "day", Value: value.Date(-719163)},
		{Name: "time", Value: value.Time(86400e9)},
		{Name: "text", Value: "\xff"},
	} {
		_, err := datum.Encode(Format, s, value.Record{m})
		wantError(t, err, m.Name+": ")
	}
}

func TestEnumNumbersWithoutASymbol(t *testing.T) {
	encoder := func(syntax string) codec.Encode {
		return Format.Encoder(newSubject(t, syntax+"message M { optional E e = 1; } enum E { A = 0; B = 2; }").Type().Struct.Fields[0].Type)
	}
	if span, err := encoder(proto3)(nil, &value.Scalar{Int: 7, Undeclared: true}); err != nil || !bytes.Equal(span, []byte{7}) {
		t.Errorf("got % x, %v", span, err)
	}
	_, err := encoder(proto3)(nil, &value.Scalar{Int: 2, Undeclared: true})
	wantError(t, err, "would gain a meaning")
	_, err = encoder(proto2)(nil, &value.Scalar{Int: 7, Undeclared: true})
	wantError(t, err, "7 is not a value of the target's enum")
}
