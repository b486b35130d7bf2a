package jsonschema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	lib "github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/migrate/migrate/transform/internal/codec"
)

// maxObjects bounds a schema with its references, since the library's
// compiler takes time that grows with the square of their number.
const maxObjects = 20_000

// file is one parsed text of a codec.Source.
type file struct {
	name, text string
	outline    *outline
	refs       []*file
}

// bundle is a schema with all that it refers to.
type bundle struct {
	files   []*file // the outermost first
	byURL   map[string]*file
	missing map[string]error // by URL; reported only if the schema needs it
	objects int
}

// compile checks a schema against its draft and resolves its references.
func compile(src codec.Source) (*bundle, *lib.Schema, error) {
	b := &bundle{byURL: map[string]*file{}, missing: map[string]error{}}
	root, err := b.parse(src)
	if err != nil {
		return nil, nil, err
	}
	if err := b.place(root, rootURL); err != nil {
		return nil, nil, err
	}
	compiler := lib.NewCompiler()
	compiler.DefaultDraft(lib.Draft7)
	compiler.UseLoader(b)
	compiler.UseRegexpEngine(compilePattern)
	schema, err := compiler.Compile(rootURL)
	if err != nil {
		return nil, nil, b.explain(err)
	}
	return b, schema, nil
}

func (b *bundle) parse(src codec.Source) (*file, error) {
	if i := slices.IndexFunc(b.files, func(f *file) bool { return f.name == src.Name && f.text == src.Text }); i >= 0 {
		return b.files[i], nil
	}
	f := &file{name: src.Name, text: src.Text}
	b.files = append(b.files, f)
	var err error
	if f.outline, err = parseOutline(src.Text); err != nil {
		return nil, b.inFile(f, err)
	}
	f.outline.dropComments()
	for _, tok := range f.outline.tape.tokens {
		if tok.class == classObject {
			b.objects++
		}
	}
	if b.objects > maxObjects {
		return nil, fmt.Errorf("the schema and its references hold more than the limit of %d JSON objects", maxObjects)
	}
	for _, ref := range src.Refs {
		parsed, err := b.parse(ref)
		if err != nil {
			return nil, err
		}
		f.refs = append(f.refs, parsed)
	}
	return f, nil
}

// inFile keeps a position in a reference from being taken for one in the outermost text.
func (b *bundle) inFile(f *file, err error) error {
	if f == b.files[0] {
		return err
	}
	return errors.New("reference " + f.name + ":" + err.Error())
}

// place gives a file its address, and then each file that it links to.
func (b *bundle) place(f *file, address string) error {
	if placed := b.byURL[address]; placed != nil {
		if placed.text != f.text {
			return fmt.Errorf("two different schemas are both referred to as %q; make the references agree", f.name)
		}
		return nil
	}
	if len(b.byURL) > maxObjects {
		return fmt.Errorf("the references to %q lead to ever new addresses", f.name)
	}
	b.byURL[address] = f
	for _, l := range links(f.outline, address) {
		target := b.find(f, baseOf(f.outline, address), l)
		if target == nil {
			b.missing[l.url] = b.inFile(f, l.place.errorHere(fmt.Sprintf(
				"%q is not among the schema's references, and nothing is fetched; add it as a reference", l.name)))
		} else if err := b.place(target, l.url); err != nil {
			return err
		}
	}
	return nil
}

// find prefers a file's own references to the rest of the bundle.
func (b *bundle) find(from *file, base string, l link) *file {
	for _, f := range slices.Concat(from.refs, b.files[1:]) {
		if f.name == l.name || resolve(base, f.name) == l.url {
			return f
		}
	}
	for _, f := range b.files {
		if baseOf(f.outline, rootURL) == l.url {
			return f
		}
	}
	if root := b.files[0]; path.Base(root.name) == l.name {
		return root
	}
	return nil
}

// Load is the library's only source of documents.
func (b *bundle) Load(address string) (any, error) {
	f := b.byURL[address]
	if f == nil {
		if err := b.missing[address]; err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%q is neither a reference of the schema nor a draft from draft-04 to 2020-12", relative(address))
	}
	document := f.outline.tape.generic(0)
	if object, ok := document.(map[string]any); ok {
		object["$schema"] = dialect(f.outline.tape)
	}
	return document, nil
}

// locate finds the text at one of the library's locations. Both results are nil in a metaschema.
func (b *bundle) locate(location string) (*file, *outline) {
	address, _, _ := strings.Cut(location, "#")
	f := b.byURL[address]
	if f == nil {
		return nil, nil
	}
	return f, f.outline.get(pointerOf(location)...)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func pointerOf(location string) []string {
	_, fragment, _ := strings.Cut(location, "#")
	steps := strings.Split(fragment, "/")[1:]
	for i, step := range steps {
		step, _ = url.PathUnescape(step) // the library escaped it
		steps[i] = pointerEscapes.Replace(step)
	}
	return steps
}

// relative takes the made-up addresses out of a message.
func relative(text string) string {
	return strings.NewReplacer(rootURL+"#", "#", rootURL, "the schema", strings.TrimSuffix(rootURL, "-"), "").Replace(text)
}

// explain turns the library's error into one with a place in the text, where it has one.
func (b *bundle) explain(err error) error {
	if load, ok := errors.AsType[*lib.LoadURLError](err); ok {
		return load.Err
	}
	if invalid, ok := errors.AsType[*lib.SchemaValidationError](err); ok {
		f, schema := b.locate(invalid.URL)
		if cause, ok := errors.AsType[*lib.ValidationError](invalid.Err); ok && f != nil {
			cause = firstCause(cause)
			if place := schema.get(cause.InstanceLocation...); place != nil {
				return b.inFile(f, place.errorHere(fmt.Sprintf("not a valid JSON Schema at /%s: %s",
					strings.Join(cause.InstanceLocation, "/"), cause.ErrorKind.LocalizedString(message.NewPrinter(language.English)))))
			}
		}
	}
	return errors.New(relative(err.Error()))
}

// canonical is the outermost schema, then each that it links to, without layout and comments.
func (b *bundle) canonical() string {
	text := b.files[0].outline.appendCompact(nil)
	for _, address := range slices.Sorted(maps.Keys(b.byURL)) {
		if address != rootURL {
			text = b.byURL[address].outline.appendCompact(fmt.Appendf(text, "\n%s ", relative(address)))
		}
	}
	return string(text)
}
