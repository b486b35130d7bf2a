package cast

import (
	"bytes"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

func canonicalText(r request) (Conversion, error) {
	from := r.from
	return total(func(s *value.Scalar) { build(s, s.AppendText(s.Scratch, from)) }), nil
}

func textToBool(r request) (Conversion, error) {
	return r.checked(func(s *value.Scalar) *fault {
		switch {
		case len(s.Bytes) == len("true") && bytes.EqualFold(s.Bytes, []byte("true")):
			s.Int = 1
		case len(s.Bytes) == len("false") && bytes.EqualFold(s.Bytes, []byte("false")):
			s.Int = 0
		default:
			return malformed
		}
		return nil
	}), nil
}

func parseNumber(r request) (Conversion, error) {
	switch r.to.Kind {
	case model.Int:
		return textToInt(r)
	case model.Float:
		return textToFloat(r)
	default:
		return textToDecimal(r)
	}
}

// epochType is the time that a number stands for in a cast to or from text.
// It is nil if the plan gives no sign that the number is a time.
func (r request) epochType() *model.Type {
	switch {
	case r.options.unit == model.Days:
		return value.DateType
	case r.options.unit != model.NoUnit || r.options.format != nil:
		return value.TimestampType
	}
	return nil
}

func textToNumber(r request) (Conversion, error) {
	epoch := r.epochType()
	if epoch == nil {
		return parseNumber(r)
	}
	if _, err := r.needUnit(); err != nil {
		return Conversion{}, err
	}
	return r.through(epoch, textToTime)
}

func numberToText(r request) (Conversion, error) {
	epoch := r.epochType()
	if epoch == nil {
		return canonicalText(r)
	}
	if _, err := r.needUnit(); err != nil {
		return Conversion{}, err
	}
	return r.through(epoch, request.find)
}
