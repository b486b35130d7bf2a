package connectjson

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/jsonschema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func (format) Decoder(t *model.Type) codec.Decode {
	decode, _ := scalarCodec(t)
	return decode
}

func (format) Encoder(t *model.Type) codec.Encode {
	_, encode := scalarCodec(t)
	return encode
}

func scalarCodec(t *model.Type) (codec.Decode, codec.Encode) {
	switch {
	case t.Kind == model.Float:
		return floatCodec(t)
	case t.Kind == model.Decimal && t.Scale == model.AnyScale:
		return decodeVariableScale, encodeVariableScale
	}
	return jsonschema.ConnectScalar(t)
}

// The converter writes a float that is not finite as one of these strings.
const (
	notANumber    = `"NaN"`
	plusInfinity  = `"Infinity"`
	minusInfinity = `"-Infinity"`
)

func isNonFinite(span []byte) bool {
	return string(span) == notANumber || string(span) == plusInfinity || string(span) == minusInfinity
}

func floatCodec(t *model.Type) (codec.Decode, codec.Encode) {
	decodeNumber, encodeNumber := jsonschema.ConnectScalar(t)
	decode := func(span []byte, v *value.Scalar) error {
		if span[0] == '"' {
			span = span[1 : len(span)-1]
		}
		return decodeNumber(span, v)
	}
	encode := func(dst []byte, v *value.Scalar) ([]byte, error) {
		switch {
		case math.IsNaN(v.Float):
			return append(dst, notANumber...), nil
		case math.IsInf(v.Float, 1):
			return append(dst, plusInfinity...), nil
		case math.IsInf(v.Float, -1):
			return append(dst, minusInfinity...), nil
		}
		return encodeNumber(dst, v)
	}
	return decode, encode
}

// A VariableScaleDecimal is these, each with its value, and a closing brace.
const (
	scaleLabel = `{"scale":`
	valueLabel = `,"value":`
)

var decodeUnscaled, encodeUnscaled = jsonschema.ConnectScalar(&model.Type{Kind: model.Decimal})

func decodeVariableScale(span []byte, v *value.Scalar) error {
	scaleText, unscaled, _ := bytes.Cut(span[len(scaleLabel):len(span)-1], []byte(valueLabel))
	scale, err := strconv.Atoi(string(scaleText))
	if err != nil || scale < -apd.MaxExponent || scale > apd.MaxExponent {
		return &codec.DataError{
			Value:  value.Show(value.JSON(scaleText)),
			Reason: fmt.Sprintf("is not a decimal's scale, which is a whole number up to the limit of %d", apd.MaxExponent),
		}
	}
	if err := decodeUnscaled(unscaled, v); err != nil {
		return err
	}
	v.Decimal.Exponent = int32(-scale)
	return nil
}

func encodeVariableScale(dst []byte, v *value.Scalar) ([]byte, error) {
	dst = strconv.AppendInt(append(dst, scaleLabel...), -int64(v.Decimal.Exponent), 10)
	dst, err := encodeUnscaled(append(dst, valueLabel...), v)
	return append(dst, '}'), err
}
