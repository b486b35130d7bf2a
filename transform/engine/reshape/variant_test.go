package reshape_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/engine/transcode"
)

var variant = avro(record("confluent.type.Variant", "metadata bytes", "value bytes"))

func stored(metadata, value string) string {
	return fmt.Sprintf(`{"metadata":%q,"value":%q}`, base64.StdEncoding.EncodeToString([]byte(metadata)), base64.StdEncoding.EncodeToString([]byte(value)))
}

const noNames = "\x01\x00\x00"

func TestVariantIsJSON(t *testing.T) {
	run(t, map[string]change{"read": {from: variant, to: anything, rows: []string{
		// Apache Arrow's Go library wrote this one.
		`{"metadata":"AQIAAQJiYQ==","value":"AgIBACoAMAMHAAIFChweHyAMARDU/hRwEQEAKAJ9AAAAAAAAAAAAAAAAAAAABXgABAIBAAABCA=="}`,
		`{"a":{"b":false},"b":[1,-300,70000,1.25,"x",null,true]}`,
		stored(noNames, "\x00"), `null`,
		stored(noNames, "\x2c\x01\x00\x00\x00"), `"1970-01-02"`,
		stored(noNames, "\x30\x40\x42\x0f\x00\x00\x00\x00\x00"), `"1970-01-01T00:00:01Z"`,
		stored(noNames, "\x20\x01\xff\xff\xff\xff"), `-0.1`,
		stored(noNames, "\x3c\x01\x00\x00\x00\xff"), `"/w=="`,
		stored(noNames, "\x500123456789abcdef"), `"30313233-3435-3637-3839-616263646566"`,
		stored(noNames, "\x09a"), "error: is not a valid Variant",
		stored(noNames, "\x02\x01\x00\x00\x01\x00"), "error: is not a valid Variant",
		stored("\x02\x00\x00", "\x00"), "error: is not a valid Variant",
	}}})
}

func TestVariantsComeBackAsTheyWent(t *testing.T) {
	in, out := change{from: anything, to: variant}.runner(t), change{from: variant, to: anything}.runner(t)
	for _, x := range slices.Concat(allValues, []string{`[9007199254740993,-1.50,1e+300,123456789012345678901234567890]`}) {
		written := must(in.Apply(t.Context(), &transcode.Record{Value: append(anything.prefix(), anything.encode(x)...)})).Value
		read := must(out.Apply(t.Context(), &transcode.Record{Value: written})).Value
		if got := anything.decode(read[len(anything.prefix()):]); got != x {
			t.Errorf("%s came back as %s", x, got)
		}
	}
}

func TestAVariantThatRepeatsItsPartsIsRefused(t *testing.T) {
	nested := "\x00"
	for range 40 { // both items of each array are the same bytes
		nested = string([]byte{3, 2, 0, 0, byte(len(nested))}) + nested
	}
	run(t, map[string]change{"limit": {from: variant, to: anything, rows: []string{stored(noNames, nested), "error: passes the limit"}}})
}

func TestADamagedVariantIsJSONOrAnError(t *testing.T) {
	runner, prefix := change{from: variant, to: anything}.runner(t), variant.prefix()
	valid := variant.encode(`{"metadata":"AQIAAQJiYQ==","value":"AgIBACoAMAMHAAIFChweHyAMARDU/hRwEQEAKAJ9AAAAAAAAAAAAAAAAAAAABXgABAIBAAABCA=="}`)
	rapid.Check(t, func(t *rapid.T) {
		damaged := slices.Clone(valid)
		for range 2 {
			damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if result, err := runner.Apply(t.Context(), &transcode.Record{Value: slices.Concat(prefix, damaged)}); err == nil {
			anything.decode(result.Value[len(prefix):]) // which panics unless it is JSON
		}
	})
}
