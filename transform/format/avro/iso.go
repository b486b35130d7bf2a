package avro

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

const secondsPerDay = 86400

// isoLayouts are those of Debezium's times in strings. It writes a "Z" even after a date.
var isoLayouts = map[model.Kind]string{
	model.Date:      "2006-01-02Z",
	model.Time:      "15:04:05.999999999Z",
	model.Timestamp: time.RFC3339Nano,
}

func isoCodec(t *model.Type) (codec.Decode, codec.Encode) {
	layout := isoLayouts[t.Kind]
	return isoDecoder(t, layout), isoEncoder(t, layout)
}

func isoDecoder(t *model.Type, layout string) codec.Decode {
	return func(span []byte, v *value.Scalar) error {
		text := afterVarint(span)
		// Parse would look an offset up in the host's zone; the instant is the same either way.
		parsed, err := time.ParseInLocation(layout, string(text), time.UTC)
		if err != nil || finerThanNanos(text) {
			return notA(text, "an ISO 8601 "+t.Kind.String()+" such as "+time.Unix(1e9, 0).UTC().Format(layout))
		}
		v.Int, v.Nanos = parsed.Unix(), int32(parsed.Nanosecond())
		switch t.Kind {
		case model.Date:
			v.Int /= secondsPerDay
		case model.Time:
			v.Int -= firstISOSecond
		default:
		}
		return nil
	}
}

// finerThanNanos finds the digits that package time would drop without a word.
func finerThanNanos(text []byte) bool {
	fraction := text[bytes.IndexAny(text, ".,")+1:]
	return len(fraction)-len(bytes.TrimLeft(fraction, "0123456789")) > 9
}

// The years that have four digits, in seconds since the epoch.
const (
	firstISOSecond = -62167219200
	lastISOSecond  = 253402300799
)

func isoEncoder(t *model.Type, layout string) codec.Encode {
	step, least, most, why := int64(1), int64(firstISOSecond), int64(lastISOSecond), "whose text has the years 0 to 9999"
	switch t.Kind {
	case model.Date:
		step, least, most = secondsPerDay, least/secondsPerDay, most/secondsPerDay
	case model.Time:
		least, most, why = 0, secondsPerDay-1, "whose text stays within one day"
	default:
	}
	return func(dst []byte, v *value.Scalar) ([]byte, error) {
		if v.Int < least || v.Int > most {
			return dst, doesNotFit(v, t, why)
		}
		var room [len(time.RFC3339Nano)]byte
		return appendBytes(dst, time.Unix(v.Int*step, int64(v.Nanos)).UTC().AppendFormat(room[:0], layout)), nil
	}
}

// interval matches Debezium's Interval, in which each part has its own sign. The limit on
// digits keeps the sums below from overflowing.
var interval = regexp.MustCompile(strings.ReplaceAll(
	`^P(?:(N)Y)?(?:(N)M)?(?:(N)D)?(?:T(?:(N)H)?(?:(N)M)?(?:(N)(?:\.(\d{1,9}))?S)?)?$`, "N", `-?\d{1,15}`))

func decodeInterval(span []byte, v *value.Scalar) error {
	text := afterVarint(span)
	parts := interval.FindStringSubmatch(string(text))
	if parts == nil || strings.Join(parts[1:], "") == "" {
		return notA(text, "an ISO 8601 interval such as P1Y2M3DT4H5M6.78S")
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // a part that is left out is 0
		return n
	}
	nanos := number((parts[7] + "000000000")[:9])
	if strings.HasPrefix(parts[6], "-") {
		nanos = -nanos
	}
	v.SetTicks(nanos, model.Nanos)
	v.Months, v.Days = 12*number(parts[1])+number(parts[2]), number(parts[3])
	v.Int += 3600*number(parts[4]) + 60*number(parts[5]) + number(parts[6])
	return nil
}

func encodeInterval(dst []byte, v *value.Scalar) ([]byte, error) {
	seconds, nanos, sign := v.Int, v.Nanos, ""
	if seconds < 0 && nanos > 0 {
		seconds, nanos = seconds+1, 1e9-nanos
	}
	if v.Int < 0 && (seconds%60 != 0 || nanos != 0) {
		sign = "-"
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", nanos), ".0")
	return appendBytes(dst, fmt.Appendf(nil, "P%dY%dM%dDT%dH%dM%s%d%sS", v.Months/12, v.Months%12, v.Days,
		seconds/3600, seconds/60%60, sign, max(seconds%60, -(seconds%60)), fraction)), nil
}
