package cast

import (
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// encoding is a way to write bytes as text. Without functions, the bytes are the text.
type encoding struct {
	encode  func(dst, raw []byte) []byte
	decode  func(dst, text []byte) ([]byte, error)
	invalid *fault
}

var (
	notUTF8   = &fault{"is not valid UTF-8", "cast bytes with encoding: base64 or hex"}
	encodings = map[string]*encoding{
		"utf8":   {},
		"hex":    {hex.AppendEncode, hex.AppendDecode, &fault{"is not hexadecimal", malformed.remedy}},
		"base64": {base64.StdEncoding.AppendEncode, base64.StdEncoding.Strict().AppendDecode, &fault{"is not padded, standard base64", malformed.remedy}},
	}
	wrongSize = &fault{"has the wrong number of bytes for %s", "give the target the type bytes"}
)

func checkUTF8(s *value.Scalar) *fault {
	if !utf8.Valid(s.Bytes) {
		return notUTF8
	}
	return nil
}

// unhonoured returns the refusal to take bytes for UTF-8 that an annotation says are something
// else, unless the plan names that encoding. The byte of a decimal 49 would come out as "1".
func (r request) unhonoured(bytes *model.Type) (Conversion, bool) {
	if bytes.Unhonoured == "" || r.options.encoding != nil {
		return Conversion{}, false
	}
	why := &fault{"is not converted, as the annotation " + bytes.Annotation + " cannot be honoured", "correct the schema, or give the cast an encoding"}
	return r.checked(func(*value.Scalar) *fault { return why }), true
}

func bytesToText(r request) (Conversion, error) {
	if refusal, refused := r.unhonoured(r.from); refused {
		return refusal, nil
	}
	e := r.encoding()
	if e.encode == nil {
		return r.checked(checkUTF8), nil
	}
	return total(func(s *value.Scalar) { build(s, e.encode(s.Scratch, s.Bytes)) }), nil
}

func textToBytes(r request) (Conversion, error) {
	if refusal, refused := r.unhonoured(r.to); refused {
		return refusal, nil
	}
	return r.through(value.BytesType, func(r request) (Conversion, error) {
		e := r.encoding()
		if e.decode == nil {
			return r.checked(checkUTF8), nil
		}
		return r.checked(func(s *value.Scalar) *fault {
			grown, err := e.decode(s.Scratch, s.Bytes)
			if err != nil {
				return e.invalid
			}
			build(s, grown)
			return nil
		}), nil
	})
}

func bytesToBytes(r request) (Conversion, error) {
	size := r.to.Size
	if size == 0 || size == r.from.Size {
		return identity(r)
	}
	if r.from.Size != 0 {
		return Conversion{}, r.impossible()
	}
	return r.checked(func(s *value.Scalar) *fault {
		if len(s.Bytes) != size {
			return wrongSize
		}
		return nil
	}), nil
}

var uuidBytes = &model.Type{Kind: model.Bytes, Size: len(uuid.UUID{})}

// parseUUID takes only the hyphenated form, of the several that the library knows.
func parseUUID(text []byte) (uuid.UUID, *fault) {
	id, err := uuid.ParseBytes(text)
	if err != nil || len(text) != 36 {
		return id, malformed
	}
	return id, nil
}

func checkUUID(s *value.Scalar) *fault {
	_, f := parseUUID(s.Bytes)
	return f
}

func textToUUID(r request) (Conversion, error) { return r.checked(checkUUID), nil }

func uuidToUUID(r request) (Conversion, error) { return r.guarded(checkUUID), nil }

func bytesToUUID(r request) (Conversion, error) {
	return r.chain(bytesToBytes, uuidBytes, func(request) (Conversion, error) {
		return total(func(s *value.Scalar) { s.SetText(uuid.UUID(s.Bytes).String()) }), nil
	})
}

func uuidToBytes(r request) (Conversion, error) {
	return r.through(uuidBytes, func(r request) (Conversion, error) {
		return r.leg(r.from, r.from).checked(func(s *value.Scalar) *fault {
			id, f := parseUUID(s.Bytes)
			if f == nil {
				build(s, append(s.Scratch, id[:]...))
			}
			return f
		}), nil
	})
}
