package schema

import (
	"github.com/migrate/migrate/transform/internal/avro"
	"github.com/migrate/migrate/transform/internal/codec"
	"github.com/migrate/migrate/transform/internal/jsonschema"
	"github.com/migrate/migrate/transform/internal/protobuf"
)

// formats is the one place that names the formats. The first is the registry's default.
var formats = []codec.Format{
	avro.Format,
	protobuf.Format,
	jsonschema.Format,
}
