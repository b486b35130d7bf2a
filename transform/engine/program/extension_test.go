package program_test

import (
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
)

func TestAnExtensionIsCarriedWhereItIsDeclaredAlike(t *testing.T) {
	extended := func(extensions string) schemaFile {
		return schemaFile{".proto", `syntax = "proto2"; message R { optional int32 x = 1; extensions 9 to 20; }
			message Note { optional string text = 1; } extend R {` + extensions + `}`}
	}
	const (
		declared = `optional int32 extra = 9; repeated Note notes = 10; optional group Box = 11 { optional int32 size = 1; }`
		record   = "\x08\x01" + "\x48\x05" + "\x52\x03\x0a\x01a" + "\x52\x00" + "\x5b\x08\x02\x5c"
	)
	from := extended(declared)
	for name, c := range map[string]change{
		"the same":          {from, from, "", record, record},
		"beside a step":     {from, from, "set: x, expr: x + 1", record, "\x08\x02" + record[2:]},
		"dropped":           {from, from, "unknown: drop | ", record, "\x08\x01"},
		"another type":      {from, extended(strings.Replace(declared, "int32 extra", "sint32 extra", 1)), "", record, "!#9 (an extension)"},
		"another inside":    {from, extended(strings.Replace(declared, "size", "weight", 1)), "", record, "!#11 (an extension)"},
		"none in target":    {from, extended(`optional int32 extra = 9;`), "", record, "!#10 (an extension)"},
		"none in source":    {extended(`optional int32 extra = 9;`), from, "", record, "!#10"},
		"to another format": {from, inAvro("?int"), "", record, "!#9 (an extension)"},
	} {
		p := c.load()
		if p.Findings.Has(finding.Error) {
			t.Fatalf("%s: %v", name, p.Findings)
		}
		out, err := compile(p)([]byte(c.in))
		fault, fails := strings.CutPrefix(c.want, "!")
		if fails && (err == nil || !strings.Contains(err.Error(), fault)) || !fails && (err != nil || string(out) != c.want) {
			t.Errorf("%s: got % x, %v; want %q", name, out, err, c.want)
		}
	}
}
