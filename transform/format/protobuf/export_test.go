package protobuf

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"
)

// RandomSchema is for the tests that run plans, which this package cannot import.
var RandomSchema = randomSchema

// RandomRecords returns a function that draws records of a schema's first message.
// A tidy one is as Google's library writes it, with no undeclared field.
func RandomRecords(t *rapid.T, text string) func(tidy bool) []byte {
	s := newSubject(t, text)
	return func(tidy bool) []byte {
		body := randomBody(t, s.descriptor, 0)
		if !tidy {
			return body
		}
		m := dynamicpb.NewMessage(s.descriptor)
		check(t, proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal(body, m))
		body, err := proto.MarshalOptions{AllowPartial: true, Deterministic: true}.Marshal(m)
		check(t, err)
		return body
	}
}
