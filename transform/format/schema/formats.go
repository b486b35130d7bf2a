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

// locators says how each format's references name files, by the format's type in the registry.
var locators = map[string]locator{
	avro.Format.Info().RegistryType:       byTypeName,
	protobuf.Format.Info().RegistryType:   byImportPath,
	jsonschema.Format.Info().RegistryType: byURL,
}

// sharesNames reports whether a reference's name means one schema for all the files of a
// bundle: the first that is met. Otherwise each file can mean its own.
func sharesNames(f codec.Format) bool { return f == protobuf.Format }
