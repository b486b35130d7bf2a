package connect

import "github.com/migrate/migrate/transform/model"

// StoredTypes returns every name that stands on a primitive type, with that type.
func StoredTypes() map[string]model.Type {
	stored := map[string]model.Type{}
	for name, entry := range scalars {
		stored[name] = entry.stored
	}
	return stored
}
