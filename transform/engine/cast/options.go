package cast

import (
	"fmt"
	"strings"
	"time"

	"github.com/migrate/migrate/transform/model"
)

// Options are those of a cast step, as the plan writes them. Empty means not given.
type Options struct {
	Round, Unit, Format, Zone, Encoding string
	Symbols                             map[string]string
}

const (
	keyRound    = "round"
	keyUnit     = "unit"
	keyFormat   = "format"
	keyZone     = "zone"
	keyEncoding = "encoding"
	keySymbols  = "symbols"
)

var optionKeys = []string{keyRound, keyUnit, keyFormat, keyZone, keyEncoding, keySymbols}

// Check returns an *Error for each option that has a bad value, by its plan key.
func (o Options) Check() map[string]error {
	_, faults := o.parse()
	return faults
}

// options are Options once parsed. The zero value of each is "not given".
type options struct {
	round    rounding
	unit     model.Unit
	format   *pattern
	zone     *time.Location
	encoding *encoding
	symbols  map[string]string
}

func (o Options) parse() (options, map[string]error) {
	parsed := options{symbols: o.Symbols}
	faults := map[string]error{}
	choice := func(key, given string, known bool, choices ...string) {
		if given != "" && !known {
			faults[key] = &Error{Message: fmt.Sprintf("unknown %s %q", key, given), Remedy: "use one of " + strings.Join(choices, ", ")}
		}
	}
	var known bool
	parsed.round, known = roundings[o.Round]
	choice(keyRound, o.Round, known, "half_up", "half_even", "down", "floor")
	parsed.unit, known = model.ParseUnit(o.Unit)
	choice(keyUnit, o.Unit, known, "days", "seconds", "millis", "micros", "nanos")
	parsed.encoding, known = encodings[o.Encoding]
	choice(keyEncoding, o.Encoding, known, "utf8", "base64", "hex")

	var err error
	if o.Format != "" {
		if parsed.format, err = compilePattern(o.Format); err != nil {
			faults[keyFormat] = err
		}
	}
	if o.Zone != "" {
		if parsed.zone, err = loadZone(o.Zone); err != nil {
			faults[keyZone] = err
		}
	}
	return parsed, faults
}

// use notes that the conversion needs an option, if that was given.
func use[T comparable](r request, key string, option T) T {
	var none T
	if option != none {
		r.uses[key] = true
	}
	return option
}

func (r request) round() rounding      { return use(r, keyRound, r.options.round) }
func (r request) unit() model.Unit     { return use(r, keyUnit, r.options.unit) }
func (r request) format() *pattern     { return use(r, keyFormat, r.options.format) }
func (r request) zone() *time.Location { return use(r, keyZone, r.options.zone) }

func (r request) encoding() *encoding {
	if r.options.encoding == nil {
		return encodings["utf8"]
	}
	return use(r, keyEncoding, r.options.encoding)
}

// rounding is what to do with digits that the target has no room for.
type rounding uint8

const (
	exact rounding = iota // refuse the value
	halfUp
	halfEven
	down
	floor
)

var roundings = map[string]rounding{"half_up": halfUp, "half_even": halfEven, "down": down, "floor": floor}

// awayFromZero decides for a number that lies strictly between two steps. half is the sign of
// what is cut off less half a step, and odd describes the step on the side of zero.
func (m rounding) awayFromZero(negative bool, half int, odd bool) bool {
	switch m {
	case halfUp:
		return half >= 0
	case halfEven:
		return half > 0 || half == 0 && odd
	case floor:
		return negative
	default:
		return false
	}
}
