package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkPlanFiveThousandFields is the whole command, on commented Protobuf fields that are all renamed.
func BenchmarkPlanFiveThousandFields(b *testing.B) {
	words := strings.Fields("order line tax gross shipment invoice ledger batch carrier pallet route depot margin refund credit stock shelf vendor")
	types := []string{"int64", "string", "double", "bool"}
	write := func(name, suffix string) string {
		var text strings.Builder
		for i := range 5000 {
			n := len(words)
			parts := []string{words[i%n], words[i/n%n], words[i/n/n%n]}
			fmt.Fprintf(&text, "  // The %s, as step %d of the nightly settlement saw it.\n", strings.Join(parts, " of the "), i)
			fmt.Fprintf(&text, "  %s %s%s = %d;\n", types[i%len(types)], strings.Join(parts, "_"), suffix, i+1)
		}
		path := filepath.Join(b.TempDir(), name)
		if err := os.WriteFile(path, []byte("syntax = \"proto3\";\nmessage Wide {\n"+text.String()+"}\n"), 0o600); err != nil {
			b.Fatal(err)
		}
		return path
	}
	args := []string{"plan", "--offline", "--source", "a", "--target", "b", "--old", write("old.proto", ""), "--new", write("new.proto", "_value")}
	for b.Loop() {
		if code := newApp(io.Discard, os.Stderr).execute(b.Context(), args); code != exitRefused {
			b.Fatalf("exit code %d", code)
		}
	}
}
