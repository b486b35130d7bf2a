package schema

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/connectjson"
	"github.com/migrate/migrate/transform/format/jsonschema"
)

// identify returns a file's format and the schema's own text.
func identify(file, text string) (codec.Format, string, error) {
	if isConnectFile(file) {
		return connectjson.Format, text, nil
	}
	var reply struct {
		Schema     *string `json:"schema"`
		SchemaType string  `json:"schemaType"`
		Dialect    any     `json:"$schema"`
	}
	if json.Unmarshal([]byte(text), &reply) == nil && reply.Schema != nil {
		format, err := formatOf(reply.SchemaType)
		return format, *reply.Schema, err
	}
	var known []string
	for _, f := range formats {
		if strings.EqualFold(filepath.Ext(file), f.Info().Extension) {
			return f, text, nil
		}
		known = append(known, fmt.Sprintf("%s for %s", f.Info().Extension, f.Info().Name))
	}
	if reply.Dialect != nil {
		return jsonschema.Format, text, nil // Iglu, for one, names its files for their versions
	}
	if strings.EqualFold(filepath.Ext(file), ".avdl") {
		return nil, "", fmt.Errorf("this is Avro IDL, not a schema; `java -jar avro-tools.jar idl2schemata %s DIR` writes an .avsc for each of its types",
			finding.ShellPath(file))
	}
	return nil, "", fmt.Errorf("the name does not tell the schema's format; end it in %s", strings.Join(known, ", "))
}
