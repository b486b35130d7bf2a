package expression

import (
	"errors"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// A run has two limits. The bytes that it reads or makes bound its memory, and are counted for
// each run. Steps bound its time, and come from the budget that the whole record shares.
const (
	baseBudget    = 64 << 20
	budgetPerByte = 256 // of the record
	valueCost     = 16
	callCost      = 32
)

// Prices, in steps.
const (
	byteSteps     = 2   // for each byte that is read or made
	runSteps      = 100 // to begin a run, and to hand its result over
	functionSteps = 40
	faultSteps    = 1000 // for the error that a try_ function discards
	// findCastSteps is for a cast whose options come from the record. It is paid even if the cast is remembered.
	findCastSteps = 2000
	// JSON text is parsed each time that a function looks into it.
	jsonByteSteps  = 20
	jsonValueSteps = 500

	floatSteps       = 300
	compareSteps     = 20
	comparedPerStep  = 16 // bytes
	characterSteps   = 30 // beyond ASCII, a character is looked up in Unicode's tables
	replacementSteps = 20
)

var errTooMuchWork = errors.New("the expression exceeds its limit of work for one record")

// begin sets the limits of a run.
func (m *Machine) begin(in *Input) {
	size := 0
	for i := range in.Docs {
		if tree := in.Docs[i].Tree; tree != nil {
			size = max(size, len(tree.Buf))
		}
	}
	m.in = in
	m.vm.MemoryBudget = math.MaxInt
	m.budget = baseBudget + budgetPerByte*size
	m.steps = in.Budget
	if m.steps == nil {
		m.ownSteps.Reset(size)
		m.steps = &m.ownSteps
	}
	m.work(runSteps)
}

// exceeded returns the error of a run that has passed a limit, or nil.
func (m *Machine) exceeded() error {
	switch {
	case m.steps.Exceeded():
		return &codec.DataError{
			Reason: "the expression exceeds " + budget.Limit,
			Remedy: "avoid a loop inside a loop, simplify its patterns, and name a repeated part with let",
		}
	case m.budget < 0:
		return &codec.DataError{Reason: errTooMuchWork.Error(), Remedy: "avoid a loop inside a loop, and very long results"}
	}
	return nil
}

// work charges for time that makes nothing. If that is too much, the next spend fails.
func (m *Machine) work(steps int) {
	if !m.steps.Spend(steps) {
		m.budget = -1
	}
}

// charge counts bytes that the run reads or makes. If they are too many, the next spend fails.
func (m *Machine) charge(bytes int) {
	m.budget -= bytes
	if m.budget >= 0 {
		m.work(byteSteps * bytes)
	}
}

// spend is charge, with an error if the run must stop.
func (m *Machine) spend(bytes int) error {
	m.charge(bytes)
	if m.budget < 0 {
		return errTooMuchWork
	}
	return nil
}

// weigh charges the whole size of v, counting a shared part as often as it occurs.
func (m *Machine) weigh(v any) {
	m.charge(valueCost)
	if m.budget < 0 {
		return
	}
	m.work(numberSteps(v))
	switch v := v.(type) {
	case string:
		m.charge(len(v))
	case []byte:
		m.charge(len(v))
	case value.JSON:
		m.charge(len(v))
	case *apd.Decimal:
		m.charge(v.Coeff.BitLen() + int(max(v.Exponent, -v.Exponent)))
	case value.Annotated:
		m.weigh(v.Stored)
	case value.Branch:
		m.weigh(v.Value)
	case []any:
		for _, item := range v {
			m.weigh(item)
		}
	case value.Record:
		for _, member := range v {
			m.weigh(member.Value)
		}
	case value.Map:
		for _, entry := range v {
			m.weigh(entry.Key)
			m.weigh(entry.Value)
		}
	}
}

// numberSteps is the price of computing with v, beyond that of an integer.
func numberSteps(v any) int {
	switch v := v.(type) {
	case float64:
		return floatSteps
	case *apd.Decimal:
		return decimalSteps(v.Coeff.BitLen(), int(max(v.Exponent, -v.Exponent)))
	}
	return 0
}

// decimalSteps grows with the square of the digits, as multiplying, dividing and printing do.
func decimalSteps(digitBits, scale int) int {
	bits := digitBits + 3*scale
	return 100 + bits*(4+bits/1000)
}

// comparisonSteps is the price of comparing two values, apart from what they contain.
func comparisonSteps(a, b any) int {
	steps := compareSteps + numberSteps(a) + numberSteps(b)
	for _, v := range [...]any{a, b} {
		switch v := v.(type) {
		case string:
			steps += len(v) / comparedPerStep
		case []byte:
			steps += len(v) / comparedPerStep
		case value.Record:
			steps += 4 * valueCost * len(v)
		}
	}
	return steps
}

// unwrap is that function, charged to the run. JSON that there are no steps left for is null.
func (m *Machine) unwrap(v any) any {
	switch v := v.(type) {
	case value.Branch:
		return m.unwrap(v.Value)
	case value.JSON:
		m.parseJSON(string(v))
		if m.budget < 0 {
			return nil
		}
	}
	return unwrap(v)
}

// parseJSON charges for parsing text.
func (m *Machine) parseJSON(text string) {
	if m.budget >= 0 {
		values := 1 + strings.Count(text, ",") + strings.Count(text, ":") + strings.Count(text, "[")
		m.work(findCastSteps + jsonByteSteps*len(text) + jsonValueSteps*values)
	}
}
