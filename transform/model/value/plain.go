package value

import "github.com/migrate/migrate/transform/model"

// Date is a number of days since 1970-01-01.
type Date int64

// Time is a time of day, in nanoseconds since midnight.
type Time int64

// Timestamp is an instant or, if Local, a wall-clock reading counted as if in UTC.
type Timestamp struct {
	Seconds int64
	Nanos   int32 // in [0, 1e9)
	Local   bool
}

// Duration is a length of time. Months and days vary in length, so they stand apart.
type Duration struct {
	Months, Days, Seconds int64
	Nanos                 int32 // in [0, 1e9)
}

// JSON is the text of a value of kind Any.
type JSON string

// Record holds a record's fields in schema order. An absent field has no Member.
type Record []Member

// Member is one field of a Record.
type Member struct {
	Name  string
	Value any
	// Undeclared says that Name comes from the record, and not from its schema.
	Undeclared bool
	// Of is the record's type, on the first Member of one that an expression has read. It tells
	// a Protobuf Struct from a record with a field called "fields", wherever the expression puts it.
	Of *model.Type
}

// Get returns the named field's value, and whether the record has it.
func (r Record) Get(name string) (any, bool) {
	for _, m := range r {
		if m.Name == name {
			return m.Value, true
		}
	}
	return nil, false
}

// Map holds a map's entries in the order in which they were stored.
type Map []Entry

// Entry is one entry of a Map.
type Entry struct{ Key, Value any }

// Branch is the value of a union, with the model.Type.BranchName of its branch.
type Branch struct {
	Name  string
	Value any
}

// Annotated is a scalar of a record that a plain value alone would misreport: a time or bytes
// that are stored as text, a value that breaks its annotation, an enum's number that has no
// symbol, or a 32-bit float, whose shortest form is not that of the double. It is shown as what is stored.
type Annotated struct {
	Type   *model.Type // as the schema has it
	Stored any
	Value  any   // what Stored stands for; nil if it breaks the annotation
	Err    error // how it does so
}

// Undeclared is the Value of a Record's last Member if the record has members that its schema does
// not declare; the Member has the name of the first. Expressions do not see it, but hand it on, so
// that a record that is written whole does not lose them unseen. It is their place in the record's tree.
type Undeclared int32
