package model

// Unit is a step of time. A greater Unit is a finer step.
type Unit uint8

// The units. NoUnit is the zero value.
const (
	NoUnit Unit = iota
	Days
	Seconds
	Millis
	Micros
	Nanos
)

var unitNames = [...]string{"", "days", "seconds", "millis", "micros", "nanos"}

func (u Unit) String() string { return unitNames[u] }

// ParseUnit is the inverse of Unit.String.
func ParseUnit(name string) (Unit, bool) {
	for u := Days; u <= Nanos; u++ {
		if unitNames[u] == name {
			return u, true
		}
	}
	return NoUnit, false
}

// Nanoseconds is the length of one step.
func (u Unit) Nanoseconds() int64 {
	return [...]int64{0, 86400e9, 1e9, 1e6, 1e3, 1}[u]
}
