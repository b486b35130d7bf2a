// Package budget bounds the work that one record may cause.
//
// Work is counted in steps, never timed, so a record gets the same verdict on every machine and
// under any load. Each kind of work has a price that makes a step about a nanosecond. A price may
// depend on the record, the plan and the schemas, and on nothing else: not on what a cache holds.
package budget

import "fmt"

// A record may take baseSteps, and stepsPerByte more for each byte of its key and value.
const (
	baseSteps    = 500_000_000
	stepsPerByte = 64
)

// Limit names the limit in a message.
var Limit = fmt.Sprintf("the limit of work for one record (%d million steps, plus %d a byte)", baseSteps/1_000_000, stepsPerByte)

// Budget counts the steps of one record. The zero value is the whole budget of an empty record.
type Budget struct {
	spent int64
	extra int64 // what the record's size adds to baseSteps
}

// Reset starts on a record of that many bytes.
func (b *Budget) Reset(size int) {
	*b = Budget{extra: stepsPerByte * int64(size)}
}

// Spend reports whether the steps were within the budget. Once they are not, no more are.
func (b *Budget) Spend(steps int) bool {
	b.spent += int64(steps)
	return !b.Exceeded()
}

// Exceeded reports whether more was spent than the budget held.
func (b *Budget) Exceeded() bool { return b.spent > baseSteps+b.extra }

// Spent returns the steps since Reset.
func (b *Budget) Spent() int64 { return b.spent }
