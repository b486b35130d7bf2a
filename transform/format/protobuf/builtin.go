package protobuf

import (
	_ "embed" // for builtin.txtar
	"io/fs"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/rogpeppe/go-internal/txtar"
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
