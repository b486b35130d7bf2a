package schema

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/textfile"
)

// refsSuffix names the folder, beside a schema file, that holds the schemas it refers to.
// Each file has its own, since two versions may pin different versions of one reference.
const refsSuffix = ".refs"

// Files is where schema files are read from: the disk, under those that Overlay holds by clean path.
type Files struct{ Overlay map[string]string }

// ReadFile reads "file" or "file#Root" from the disk.
func ReadFile(name string) (*Schema, error) { return Files{}.Read(name) }

// Read reads "file" or "file#Root". The format follows from the extension, or from the
// file itself if it is a saved reply of the registry. A reference is looked for in the
// folder file.refs, then in the file's own folder, and never outside that.
func (fs Files) Read(name string) (*Schema, error) {
	file, root := name, ""
	if i := strings.LastIndexByte(name, '#'); i >= 0 && !strings.ContainsAny(name[i:], `/\`) && !fs.exists(name) {
		file, root = name[:i], name[i+1:]
	}
	text, err := fs.text(file)
	if err != nil {
		return nil, err
	}
	format, text, err := identify(file, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	r := resolver{files: fs, format: format, file: file, loaded: map[string]*codec.Source{}}
	src := codec.Source{Name: file, Text: text}
	if src.Refs, err = r.all(text); err != nil {
		return nil, err
	}
	s, err := parse(format, src)
	if err != nil {
		return nil, err
	}
	return s.WithRoot(root)
}

// loneReturns turns a carriage return that ends a line alone into a line feed, without which a // comment has no end.
var loneReturns = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

func (fs Files) text(file string) (string, error) {
	if text, ok := fs.Overlay[filepath.Clean(file)]; ok {
		return text, nil
	}
	text, err := textfile.Read(file)
	return loneReturns.Replace(text), err
}

func (fs Files) exists(file string) bool {
	if _, ok := fs.Overlay[filepath.Clean(file)]; ok {
		return true
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// list returns the names in a folder, sorted.
func (fs Files) list(dir string) []string {
	var names []string
	entries, _ := os.ReadDir(dir) // most schemas have no such folder
	for _, e := range entries {
		names = append(names, e.Name())
	}
	for file := range fs.Overlay {
		if filepath.Dir(file) == filepath.Clean(dir) {
			names = append(names, filepath.Base(file))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// identify returns a file's format and the schema's own text.
func identify(file, text string) (codec.Format, string, error) {
	var reply struct {
		Schema     *string `json:"schema"`
		SchemaType string  `json:"schemaType"`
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
	return nil, "", fmt.Errorf("the name does not tell the schema's format; end it in %s", strings.Join(known, ", "))
}

// resolver loads the references of one schema file.
type resolver struct {
	files  Files
	format codec.Format
	file   string
	loaded map[string]*codec.Source // by path; nil while its own references load
}

// all returns what text imports, and then the rest of the refs folder: the registry
// allows a reference's name to differ from the name by which the schema uses it.
func (r *resolver) all(text string) ([]codec.Source, error) {
	r.loaded[filepath.Clean(r.file)] = nil
	refs, err := r.imports(text)
	if err != nil {
		return nil, err
	}
	extension := r.format.Info().Extension
	for _, name := range r.files.list(r.file + refsSuffix) {
		file := filepath.Join(r.file+refsSuffix, name)
		if _, seen := r.loaded[file]; seen || filepath.Ext(name) != extension {
			continue
		}
		ref, err := r.load(referenceName(name, extension), file)
		if err != nil {
			return nil, err
		}
		refs = append(refs, *ref)
	}
	return refs, nil
}

func (r *resolver) imports(text string) ([]codec.Source, error) {
	var refs []codec.Source
	for _, name := range r.format.Imports(text) {
		file, found := r.find(name)
		if !found {
			continue // the parser says what is missing, and where it is used
		}
		ref, err := r.load(name, file)
		if err != nil {
			return nil, err
		}
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	return refs, nil
}

func (r *resolver) load(name, file string) (*codec.Source, error) {
	if ref, seen := r.loaded[file]; seen {
		return ref, nil
	}
	r.loaded[file] = nil
	text, err := r.files.text(file)
	if err != nil {
		return nil, err
	}
	ref := &codec.Source{Name: name, Text: text}
	if _, inner, err := identify(file, text); err == nil {
		ref.Text = inner
	}
	ref.Refs, err = r.imports(ref.Text)
	r.loaded[file] = ref
	return ref, err
}

func (r *resolver) find(name string) (string, bool) {
	extension := r.format.Info().Extension
	candidates := []string{filepath.Join(r.file+refsSuffix, referenceFile(name, extension))}
	for _, local := range []string{name, name + extension, path.Base(name), strings.TrimPrefix(path.Ext(name), ".") + extension} {
		if filepath.IsLocal(local) {
			candidates = append(candidates, filepath.Join(filepath.Dir(r.file), local))
		}
	}
	for _, file := range candidates {
		if r.files.exists(file) {
			return file, true
		}
	}
	return "", false
}

// Files returns the files that hold the schema under the given name, with its references, by path.
func (s *Schema) Files(name string) map[string]string {
	files := map[string]string{name: s.Document.Text()}
	var add func(refs []codec.Source)
	add = func(refs []codec.Source) {
		for _, ref := range refs {
			file := path.Join(name+refsSuffix, referenceFile(ref.Name, s.Format.Info().Extension))
			if _, done := files[file]; done {
				continue
			}
			files[file] = ref.Text
			if doc, err := s.Format.Parse(ref); err == nil {
				files[file] = doc.Text()
			}
			add(ref.Refs)
		}
	}
	add(s.Source.Refs)
	return files
}
