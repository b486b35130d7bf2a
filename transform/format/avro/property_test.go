package avro_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so it can still choose other values.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func oracleFor(t tester, text string) *avrotest.Oracle {
	t.Helper()
	oracle, err := avrotest.NewOracle(text)
	if err != nil {
		t.Fatalf("hamba cannot parse %s: %v", text, err)
	}
	return oracle
}

func draw(t *rapid.T, schemas *rapid.Generator[string]) (codec.Root, *avrotest.Oracle, any) {
	text := schemas.Draw(t, "schema")
	oracle := oracleFor(t, text)
	return parse(t, text), oracle, oracle.Values().Draw(t, "value")
}

func expectValue(t tester, got any, err error, want any) {
	t.Helper()
	if err != nil || avrotest.Dump(got) != avrotest.Dump(want) {
		t.Fatalf("got  %s, %v\nwant %s", avrotest.Dump(got), err, avrotest.Dump(want))
	}
}

func expectBytes(t tester, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Fatalf("got  %x\nwant %x", got, want)
	}
}

func TestReadsWhatHambaWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, oracle, want := draw(t, avrotest.Schemas())
		for _, payload := range [][]byte{oracle.Encode(want), oracle.EncodeInBlocks(want)} {
			got, err := datum.Decode(avro.Format, root, payload)
			expectValue(t, got, err, want)
		}
	})
}

func TestHambaReadsWhatIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, oracle, want := draw(t, avrotest.Records("R"))
		blocks := oracle.EncodeInBlocks(want)
		expectBytes(t, rewrite(t, root, root, blocks, false), blocks)
		payload := rewrite(t, root, root, blocks, true)
		expectBytes(t, payload, oracle.Encode(want))
		got, err := oracle.Decode(payload)
		expectValue(t, got, err, want)
	})
}

func TestScalarsEncodeAsTheyDecoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, oracle, v := draw(t, avrotest.Scalars("S"))
		expectBytes(t, recode(t, root, oracle.Encode(v), new(value.Scalar)), oracle.Encode(v))
	})
}

func TestEveryCutOrExtendedRecordIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, oracle, v := draw(t, avrotest.Records("R"))
		payload := append(oracle.EncodeInBlocks(v), rapid.Byte().Draw(t, "extra"))
		for size := 0; size <= len(payload); size += 1 + size/100 {
			if _, _, err := read(root, payload[:size]); (err == nil) != (size == len(payload)-1) {
				t.Fatalf("%d bytes of a record of %d: %v", size, len(payload)-1, err)
			}
		}
	})
}

func TestTypesWithTheSameEncodingKeepTheirValues(t *testing.T) {
	same := 0
	rapid.Check(t, func(t *rapid.T) {
		from, oracle, want := draw(t, avrotest.Scalars("S"))
		for range 10 {
			text := avrotest.Scalars("S").Draw(t, "target")
			if to := parse(t, text); avro.Format.SameEncoding(from.Type(), to.Type()) {
				same++
				got, err := oracleFor(t, text).Decode(rewrite(t, from, to, oracle.Encode(want), false))
				expectValue(t, got, err, want)
			}
		}
	})
	if same == 0 {
		t.Error("no pair had the same encoding")
	}
}

func TestASchemaHasTheSameEncodingAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := avrotest.Schemas().Draw(t, "schema")
		if !avro.Format.SameEncoding(typeOf(t, text), typeOf(t, text)) {
			t.Fatal("it has not")
		}
	})
}
