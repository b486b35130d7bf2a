package infer

import "regexp"

// dataName matches the names that no programmer gives to a field.
var dataName = regexp.MustCompile(`^(?:` +
	`[-+]?\d[\d.:/ TZ+-]*` + // a number, a date, a time or an IPv4 address
	`|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})` + // a UUID
	`|(?i:(?:0x)?[0-9a-f]{16,})` + // a hash
	`|[^@\s]+@[^@\s]+\.[^@\s]+` + // an email address
	`|[\pL_]+[-_:#]?\d{3,}` + // an id, such as SKU-1043
	`)$`)

const (
	// manyNames is the fewest that make a map by being rare alone.
	manyNames = 20
	// A name is rare if it is in at most one object of this many.
	rarity = 5
)

// namesAreData reports whether the objects at a place are maps, such as prices by article number.
// Either reading keeps every member of the sample. But a record refuses the next new name,
// and the fields of a map cannot be named in steps.
func (s *shape) namesAreData() bool {
	var (
		likeData, rare, constant int
		valueKinds               kinds
	)
	for name, m := range s.members {
		if dataName.MatchString(name) {
			likeData++
		}
		if m.count*rarity <= s.objects {
			rare++
		}
		if m.count == s.objects {
			constant++
		}
		valueKinds |= m.kinds
	}
	names := len(s.members)
	if likeData == names {
		// One such name in each of many objects is a field after all, as sha256 is.
		return names != 1 || constant == 0 || s.objects == 1
	}
	// Events of many types have many rare members too, but some in common, and of several types.
	return names >= manyNames && constant == 0 && rare*10 >= names*8 && len(typeNames(valueKinds&^kindNull)) == 1
}
