package avro_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// recode decodes a scalar into v and encodes it again.
func recode(t tester, root codec.Root, span []byte, v *value.Scalar) []byte {
	t.Helper()
	if err := avro.Format.Decoder(root.Type())(span, v); err != nil {
		t.Fatalf("decoding %x: %v", span, err)
	}
	out, err := avro.Format.Encoder(root.Type())(nil, v)
	if err != nil {
		t.Fatalf("encoding %x: %v", span, err)
	}
	return out
}

func avroString(text string) []byte {
	return append(binary.AppendVarint(nil, int64(len(text))), text...)
}

func number(t tester, text string) *apd.Decimal {
	t.Helper()
	d, _, err := apd.NewFromString(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return d
}

func TestScalarsInBothDirections(t *testing.T) {
	for _, c := range []struct {
		schema string
		span   []byte
		want   any
	}{
		{decimal(5, 2), unhex(t, "02 00"), number(t, "0.00")},
		{decimal(5, 2), unhex(t, "02 80"), number(t, "-1.28")},
		{decimal(5, 2), unhex(t, "04 0080"), number(t, "1.28")},
		{decimal(5, 2), unhex(t, "04 ff7f"), number(t, "-1.29")},
		{decimal(30, 0), unhex(t, "10 8000000000000000"), number(t, "-9223372036854775808")},
		{decimal(30, 0), unhex(t, "12 ff0000000000000000"), number(t, "-18446744073709551616")},
		{fixedDecimal(10, 4), unhex(t, "ffffffffffffffffffff"), number(t, "-1")},
		{logical("bytes", "big-decimal"), unhex(t, "08 04 04d2 05"), number(t, "1.234e6")},
		{variableScale, unhex(t, "04 04 fb2e"), number(t, "-12.34")},
		{fixedUUID, unhex(t, "00112233445566778899aabbccddeeff"), "00112233-4455-6677-8899-aabbccddeeff"},
		{logical("string", "uuid"), avroString("Not checked"), "Not checked"},
		{duration, unhex(t, "01000000 02000000 e9030000"), value.Duration{Months: 1, Days: 2, Seconds: 1, Nanos: 1e6}},
		{logical("long", "timestamp-nanos"), unhex(t, "01"), value.Timestamp{Seconds: -1, Nanos: 999999999}},
		{debezium("long", "time.MicroTimestamp"), unhex(t, "02"), value.Timestamp{Nanos: 1000, Local: true}},
		{debezium("long", "time.MicroDuration"), unhex(t, "01"), value.Duration{Seconds: -1, Nanos: 999999000}},
		{debezium("long", "time.MicroTime"), binary.AppendVarint(nil, 838*3600e6), value.Time(838 * 3600e9)},
		{debezium("string", "time.ZonedTimestamp"), avroString("2001-09-09T01:46:40.5Z"), value.Timestamp{Seconds: 1e9, Nanos: 5e8}},
		{debezium("string", "time.IsoDate"), avroString("1969-12-31Z"), value.Date(-1)},
		{debezium("string", "time.IsoTime"), avroString("01:00:00.25Z"), value.Time(3600.25e9)},
		{debezium("string", "time.Interval"), avroString("P1Y2M3DT4H5M6.78S"), value.Duration{Months: 14, Days: 3, Seconds: 14706, Nanos: 78e7}},
		{debezium("string", "time.Interval"), avroString("P-1Y0M0DT0H-1M-0.25S"), value.Duration{Months: -12, Seconds: -61, Nanos: 75e7}},
		{debezium("string", "time.Interval"), avroString("P0Y0M0DT-1H0M0S"), value.Duration{Seconds: -3600}},
	} {
		t.Run(c.schema, func(t *testing.T) {
			root, v := parse(t, c.schema), new(value.Scalar)
			expectBytes(t, recode(t, root, c.span, v), c.span)
			expectValue(t, v.Plain(root.Type()), nil, c.want)
		})
	}
}

func TestAZonedTimestampIsReadWithItsOffset(t *testing.T) {
	root := parse(t, debezium("string", "time.ZonedTimestamp"))
	got, err := datum.DecodeValue(avro.Format, root, avroString("2001-09-09T03:46:40+02:00"))
	expectValue(t, got, err, value.Timestamp{Seconds: 1e9})
}

func expectError(t tester, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func TestAValueThatDoesNotDecodeIsStillCarried(t *testing.T) {
	for _, c := range []struct {
		schema string
		span   []byte
		want   string
	}{
		{debezium("string", "time.ZonedTimestamp"), avroString("infinity"), `"infinity" is not a date-time`},
		{debezium("string", "time.IsoTime"), avroString("01:00:00.0000000001Z"), "is not a time"},
		{debezium("string", "time.IsoDate"), avroString("2001-02-30Z"), "is not a date"},
		{debezium("string", "time.Interval"), avroString("PT"), "is not an ISO 8601 interval"},
		{tinyInt, unhex(t, "8002"), "128 is out of range for int8"},
		{decimal(4, 0), unhex(t, "00"), "no bytes"},
		{logical("bytes", "big-decimal"), unhex(t, "04 7e 00"), "is not a big-decimal"},
		{logical("bytes", "big-decimal"), unhex(t, "08 02 01 00 00"), "is not a big-decimal"},
		{variableScale, unhex(t, "feffffff0f 02 01"), "for the scale of a decimal"},
	} {
		t.Run(c.want, func(t *testing.T) {
			from, to := parse(t, c.schema), parse(t, c.schema)
			expectError(t, avro.Format.Decoder(from.Type())(c.span, new(value.Scalar)), c.want)
			if !avro.Format.SameEncoding(from.Type(), to.Type()) {
				t.Error("it would be decoded on its way")
			}
			expectBytes(t, rewrite(t, from, to, c.span, true), c.span)
		})
	}
}

func TestEncodersNeverWrapOrRound(t *testing.T) {
	for _, c := range []struct {
		schema string
		value  any
		want   string
	}{
		{`"int"`, int64(1<<32 + 5), "out of range for int"},
		{enum(`"A"`), int64(1), "has no symbol"},
		{decimal(5, 2), number(t, "1.239"), "does not have the scale"},
		{fixedDecimal(1, 2), number(t, "128"), "out of range"},
		{`{"type":"fixed","name":"F","size":0}`, []byte{1}, "is not the 0 bytes"},
		{fixedUUID, "nope", "is not a UUID"},
		{logical("int", "date"), value.Date(1 << 31), "does not fit date"},
		{logical("long", "timestamp-nanos"), value.Timestamp{Seconds: 1e10}, "does not fit timestamp-nanos"},
		{logical("long", "timestamp-millis"), value.Timestamp{Nanos: 1}, "whole millis"},
		{duration, value.Duration{Seconds: -1}, "from 0 to"},
		{duration, value.Duration{Days: math.MaxUint32 + 1}, "from 0 to"},
		{debezium("long", "time.NanoDuration"), value.Duration{Months: 1}, "no months or days"},
		{debezium("string", "time.IsoTimestamp"), value.Timestamp{Seconds: 1e12}, "years 0000 to 9999"},
		{debezium("string", "time.IsoTime"), value.Time(86400e9), "within one day"},
	} {
		t.Run(c.want, func(t *testing.T) {
			var v value.Scalar
			v.Set(c.value)
			_, err := avro.Format.Encoder(typeOf(t, c.schema))(nil, &v)
			expectError(t, err, c.want)
		})
	}
}

func TestScalarsAllocateNothing(t *testing.T) {
	wide := number(t, "-"+strings.Repeat("9", 38))
	for schema, plain := range map[string]any{
		decimal(38, 0):                      wide,
		decimal(10, 2):                      number(t, "-12.34"),
		fixedDecimal(20, 38):                wide,
		logical("bytes", "big-decimal"):     wide,
		variableScale:                       wide,
		fixedUUID:                           "00112233-4455-6677-8899-aabbccddeeff",
		logical("long", "timestamp-micros"): value.Timestamp{Seconds: 1e9},
		`"string"`:                          "text",
	} {
		typ := typeOf(t, schema)
		decode, encode := avro.Format.Decoder(typ), avro.Format.Encoder(typ)
		var v value.Scalar
		v.Set(plain)
		var span []byte
		allocations := testing.AllocsPerRun(10, func() {
			var err error
			if span, err = encode(span[:0], &v); err != nil {
				t.Fatal(err)
			}
			v.Scratch = v.Scratch[:0]
			if err := decode(span, &v); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", typ, allocations)
		}
	}
}
