package avro

import (
	hamba "github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/model"
)

// Storage is a primitive or fixed type as its schema declares it, and so as other Avro libraries see it.
type Storage struct {
	Type    string // such as "long" or "fixed"
	Logical string // the logicalType, if there is one
	Size    int    // of a fixed
}

// StorageOf takes a type that this package parsed. The result is zero unless that is a primitive or a fixed.
func StorageOf(t *model.Type) Storage {
	if storage := wireOf(t).storage; storage != nil {
		return *storage
	}
	return Storage{}
}

func declared(t *model.Type, as hamba.Type, s logicalSchema) *model.Type {
	w := wireOf(t)
	w.storage = &Storage{Type: string(as), Logical: logicalName(s)}
	if as == hamba.Fixed {
		w.storage.Size = w.size
	}
	return t
}
