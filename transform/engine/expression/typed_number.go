package expression

import (
	"bytes"
	"cmp"
)

func equalKernel(want bool) kernel {
	return func(m *Machine, args []operand) bool {
		same, ok := m.equalOperands(&args[0], &args[1])
		args[0].setBool(same == want)
		return ok
	}
}

func (m *Machine) equalOperands(a, b *operand) (same, ok bool) {
	m.price += compareSteps + a.comparisonSteps() + b.comparisonSteps()
	switch {
	case a.class == 0 || b.class == 0:
		return a.class == b.class, true
	case a.class == text && b.class == text:
		return bytes.Equal(a.text, b.text), true
	}
	order, ok := compareOperands(a, b)
	return order == 0, ok
}

func orderKernel(holds func(order int) bool) kernel {
	return func(_ *Machine, args []operand) bool {
		if args[0].class == boolean {
			return false
		}
		order, ok := compareOperands(&args[0], &args[1])
		args[0].setBool(holds(order))
		return ok
	}
}

// compareOperands takes two that are not null. It reports false to decline.
func compareOperands(a, b *operand) (int, bool) {
	switch both := a.class | b.class; {
	case both == text:
		return bytes.Compare(a.text, b.text), true
	case both&^exact == 0:
		x, y, _, ok := aligned(a, b)
		return cmp.Compare(x, y), ok
	case both&^number == 0:
		x, y, ok := asFloats(a, b)
		return cmp.Compare(x, y), ok
	}
	return cmp.Or(cmp.Compare(a.n, b.n), cmp.Compare(a.fraction, b.fraction)), a.class == b.class
}

// aligned returns the digits of two exact numbers at the greater of their scales, if they fit.
func aligned(a, b *operand) (x, y int64, scale int32, ok bool) {
	switch {
	case a.fraction < b.fraction:
		x, ok = multiplyInts(a.n, powersOfTen[b.fraction-a.fraction])
		return x, b.n, b.fraction, ok
	case a.fraction > b.fraction:
		y, ok = multiplyInts(b.n, powersOfTen[a.fraction-b.fraction])
		return a.n, y, a.fraction, ok
	}
	return a.n, b.n, a.fraction, true
}

func asFloats(a, b *operand) (x, y float64, ok bool) {
	x, xFits := a.asFloat()
	y, yFits := b.asFloat()
	return x, y, xFits && yFits
}

// asFloat takes an exact number only of 15 digits or fewer. Such a number is the shortest form of its
// nearest double, so the double compares as the number does. One division of two exact doubles gives it.
func (o *operand) asFloat() (float64, bool) {
	if o.class == float {
		return o.f, true
	}
	return float64(o.n) / float64(powersOfTen[o.fraction]), -1e15 < o.n && o.n < 1e15
}

// kernel is the counterpart of apply. decimals may be nil.
func (op operation) kernel(decimals func(a, b *operand) bool) kernel {
	return func(m *Machine, args []operand) bool {
		if len(args) != 2 { // a sign
			return false
		}
		a, b := &args[0], &args[1]
		both := a.class | b.class
		if both&^number != 0 {
			return false
		}
		if op.divides {
			isZero, ok := m.equalOperands(b, &operand{class: integer})
			if isZero || !ok {
				return false
			}
		}
		switch {
		case both == integer && op.ints != nil:
			n, ok := op.ints(a.n, b.n)
			a.n = n
			return ok
		case both&float != 0:
			x, y, ok := asFloats(a, b)
			return ok && a.setFloat(op.floats(x, y))
		}
		return decimals != nil && decimals(a, b)
	}
}

// atOneScale adds or subtracts decimals.
func atOneScale(ints func(a, b int64) (int64, bool)) func(a, b *operand) bool {
	return func(a, b *operand) bool {
		x, y, scale, ok := aligned(a, b)
		digits, fits := ints(x, y)
		return ok && fits && a.setDecimal(digits, scale)
	}
}

func multiplyDecimals(a, b *operand) bool {
	digits, fits := multiplyInts(a.n, b.n)
	return fits && a.setDecimal(digits, a.fraction+b.fraction)
}

// divideDecimals is quotient, for one that ends within an operand's digits.
func divideDecimals(a, b *operand) bool {
	dividend := a.n
	scale := a.fraction - b.fraction
	for scale < 0 || dividend%b.n != 0 {
		var fits bool
		dividend, fits = multiplyInts(dividend, 10)
		if !fits {
			return false
		}
		scale++
	}
	digits, fits := divideInts(dividend, b.n)
	return fits && a.setDecimal(digits, scale)
}

var (
	addNumbers      = addition.kernel(atOneScale(addInts))
	subtractNumbers = subtraction.kernel(atOneScale(subtractInts))
)

func plusKernel(m *Machine, args []operand) bool {
	if len(args) == 2 && args[0].class|args[1].class == text {
		args[0].setText(m.newText(append(append(m.texts, args[0].text...), args[1].text...)))
		return true
	}
	return addNumbers(m, args)
}

func minusKernel(m *Machine, args []operand) bool {
	if len(args) == 2 {
		return subtractNumbers(m, args)
	}
	a := &args[0]
	if a.class == float {
		return a.setFloat(-a.f)
	}
	n, fits := subtractInts(0, a.n)
	a.n = n
	return fits && a.class&exact != 0
}
