package schema

import (
	"cmp"
	"maps"
	"path/filepath"

	"github.com/migrate/migrate/transform/format/codec"
)

// StoredFingerprint is the Fingerprint that goes into a plan's hash, which jobs store.
// The two differ only where files that are not pinned call one file by two names: it counts once here.
func (s *Schema) StoredFingerprint() string { return cmp.Or(s.stored, s.Fingerprint()) }

// storedFingerprint reads the schema again as stored hashes have it, with each file under its first
// name and sought beside the schema alone. It returns "" unless that gives a schema of the same files.
func (r *resolver) storedFingerprint(text string) string {
	if !r.renamed {
		return ""
	}
	flat := resolver{files: r.files, format: r.format, file: r.file, loaded: map[string]*codec.Source{}, flat: true}
	refs, err := flat.all(text)
	if err != nil || !maps.EqualFunc(r.loaded, flat.loaded, func(_, _ *codec.Source) bool { return true }) {
		return ""
	}
	s, err := parse(r.format, codec.Source{Name: filepath.Base(r.file), Text: text, Refs: refs})
	if err != nil {
		return ""
	}
	return s.Fingerprint()
}
