package memregistry

import (
	"slices"
	"strings"
)

var avroPrimitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

// plainAvro rewrites a decoded Avro schema in place, so that the ways to spell one type become the same:
// every name is full, and {"type":"int"} is "int". Confluent's registry gets that by printing what it parsed.
func plainAvro(schema any, namespace string) any {
	switch s := schema.(type) {
	case string:
		if !slices.Contains(avroPrimitives, s) {
			return fullName(s, namespace)
		}
	case []any:
		for i, branch := range s {
			s[i] = plainAvro(branch, namespace)
		}
	case map[string]any:
		if len(s) == 1 {
			return plainAvro(s["type"], namespace)
		}
		plainAvroObject(s, namespace)
	}
	return schema
}

func plainAvroObject(s map[string]any, namespace string) {
	switch s["type"] {
	case "array":
		s["items"] = plainAvro(s["items"], namespace)
	case "map":
		s["values"] = plainAvro(s["values"], namespace)
	case "record", "error", "enum", "fixed":
		if own, ok := s["namespace"].(string); ok {
			namespace = own
		}
		name, _ := s["name"].(string)
		name = fullName(name, namespace)
		namespace = name[:strings.LastIndexByte(name, '.')]
		s["name"] = name
		delete(s, "namespace")
		fields, _ := s["fields"].([]any)
		for _, f := range fields {
			if field, ok := f.(map[string]any); ok {
				field["type"] = plainAvro(field["type"], namespace)
			}
		}
	}
}

// fullName always has a dot, which comes first if there is no namespace.
func fullName(name, namespace string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}
