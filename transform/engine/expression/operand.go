package expression

import (
	"math"
	"math/bits"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// operand is a value between typed steps. Unlike a plain value, it needs no allocation.
type operand struct {
	class class // a single one, or none for null
	// fraction is the scale of a decimal, or the nanoseconds of a timestamp. It is 0 for any other class.
	fraction int32
	n        int64   // 0 or 1, an integer, a decimal's digits, days or seconds
	f        float64 // finite
	text     []byte  // may point into the record, so it is never written through
}

// operandClasses are those that an operand can hold.
const operandClasses = boolean | number | text | date | instant | local

// maxScale is that of the smallest decimal that an operand holds.
const maxScale = 18

var powersOfTen = [maxScale + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// operandTypes holds plainTypes by the position of a class's bit, which is quicker than the map.
var operandTypes = func() (types [17]*model.Type) {
	for c, t := range plainTypes {
		types[bits.Len16(uint16(c))] = t
	}
	return types
}()

func (o *operand) setInt(c class, n int64) {
	o.class = c
	o.fraction = 0
	o.n = n
}

func (o *operand) setBool(b bool) {
	o.setInt(boolean, 0)
	if b {
		o.n = 1
	}
}

func (o *operand) setText(b []byte) {
	o.setInt(text, 0)
	o.text = b
}

// setFloat reports false for NaN and the infinities.
func (o *operand) setFloat(f float64) bool {
	o.setInt(float, 0)
	o.f = f
	return math.Abs(f) <= math.MaxFloat64
}

// setDecimal reports false for a scale that an operand does not hold.
func (o *operand) setDecimal(digits int64, scale int32) bool {
	o.setInt(decimal, digits)
	o.fraction = scale
	return scale >= 0 && scale <= maxScale && digits != math.MinInt64
}

// setScalar takes s as a value of class c, if an operand can hold it. Text is not copied.
func (o *operand) setScalar(c class, s *value.Scalar) bool {
	switch c {
	case text:
		o.setText(s.Bytes)
	case boolean:
		o.setBool(s.Int != 0)
	case integer, date:
		o.setInt(c, s.Int)
	case instant, local:
		o.setInt(c, s.Int)
		o.fraction = s.Nanos
	case float:
		return o.setFloat(s.Float)
	case decimal:
		d := &s.Decimal
		if !d.Coeff.IsInt64() || d.Negative && d.IsZero() {
			return false
		}
		return o.setDecimal(int64(d.Sign())*d.Coeff.Int64(), -d.Exponent)
	default:
		return false
	}
	return true
}

// setPlain takes a plain value, if an operand can hold it.
func (o *operand) setPlain(v any) bool {
	if v == nil {
		o.setInt(0, 0)
		return true
	}
	var s value.Scalar
	s.Set(v)
	return o.setScalar(classOf(v), &s)
}

// store is Scalar.Set for an operand. It returns nil for null.
func (o *operand) store(s *value.Scalar) *model.Type {
	s.Reset()
	switch o.class {
	case text:
		s.Bytes = o.text
	case float:
		s.Float = o.f
	case decimal:
		s.Decimal.SetFinite(o.n, -o.fraction)
	default:
		s.Int = o.n
		s.Nanos = o.fraction
	}
	return operandTypes[bits.Len16(uint16(o.class))]
}

// weight is the steps that Machine.weigh charges for the same value.
func (o *operand) weight() int {
	size := valueCost
	switch o.class {
	case text:
		size += len(o.text)
	case decimal:
		size += o.digitBits() + int(o.fraction)
	}
	return byteSteps*size + o.numberSteps()
}

// numberSteps is that function for an operand.
func (o *operand) numberSteps() int {
	switch o.class {
	case float:
		return floatSteps
	case decimal:
		return decimalSteps(o.digitBits(), int(o.fraction))
	}
	return 0
}

// comparisonSteps is what the operand adds to the price of a comparison.
func (o *operand) comparisonSteps() int {
	if o.class == text {
		return len(o.text) / comparedPerStep
	}
	return o.numberSteps()
}

func (o *operand) digitBits() int { return bits.Len64(uint64(max(o.n, -o.n))) }
