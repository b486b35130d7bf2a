package schema

import (
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/jsonschema"
	"github.com/migrate/migrate/transform/format/protobuf"
)

// formats is the one place that names the formats. The first is the registry's default.
var formats = []codec.Format{
	avro.Format,
	protobuf.Format,
	jsonschema.Format,
}
