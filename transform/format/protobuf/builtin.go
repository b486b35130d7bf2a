package protobuf

import (
	"context"
	_ "embed" // for builtin.txtar
	"io/fs"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/protobuf/reflect/protoreflect"
)

//go:embed builtin.txtar
var builtInArchive []byte

// builtIn resolves the imports that a registry knows without a reference.
// It always wins over a reference, so that a schema means the same with one and without.
var builtIn = sync.OnceValue(func() protocompile.Resolver {
	texts := map[string]string{}
	for _, file := range txtar.Parse(builtInArchive).Files {
		texts[file.Name] = `syntax = "proto3";` + string(file.Data)
	}
	return protocompile.WithStandardImports(protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		text, ok := texts[name]
		if !ok {
			return protocompile.SearchResult{}, fs.ErrNotExist
		}
		return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
	}))
})

func isBuiltIn(name string) bool {
	_, err := builtIn().FindFileByPath(name)
	return err == nil
}

// variantFile is known to the registry too, but a reference of that name wins: stored fingerprints count its text.
const (
	variantFile = "confluent/type/variant.proto"
	variantText = `syntax = "proto3"; package confluent.type; message Variant { bytes metadata = 1; bytes value = 2; }`
)

// standardFiles are those under google/protobuf that the compiler has.
var standardFiles = []string{
	"any", "api", "compiler/plugin", "cpp_features", "descriptor", "duration", "empty", "field_mask",
	"go_features", "java_features", "source_context", "struct", "timestamp", "type", "wrappers",
}

// linkedBuiltIns holds all the built-in files.
var linkedBuiltIns = sync.OnceValue(func() linker.Files {
	var names []string
	for _, file := range txtar.Parse(builtInArchive).Files {
		names = append(names, file.Name)
	}
	for _, name := range standardFiles {
		names = append(names, "google/protobuf/"+name+".proto")
	}
	compiler := protocompile.Compiler{Resolver: builtIn()}
	files, _ := compiler.Compile(context.Background(), names...) // they are constant, and a test compiles them
	return files
})

// builtInNames gives the file of each type and option that a schema may use without a reference.
var builtInNames = sync.OnceValue(func() map[protoreflect.FullName]string {
	files := map[protoreflect.FullName]string{"confluent.type.Variant": variantFile}
	for _, f := range linkedBuiltIns() {
		indexFile(f, files)
	}
	return files
})
