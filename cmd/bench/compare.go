package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/bufbuild/protocompile"
	"github.com/hamba/avro/v2"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

// comparer decodes what follows a value's schema id, with none of migrate's code, and returns an error unless it is want.
type comparer func(payload []byte, want map[string]any) error

const wrongValue = "the value is wrong\n got %v\nwant %v"

func newComparer(ctx context.Context, schema string, protobuf bool) (comparer, error) {
	if protobuf {
		return protobufComparer(ctx, schema)
	}
	return avroComparer(schema)
}

// avroComparer goes by printed form, which is the same for an int and a long, and sorts maps.
func avroComparer(text string) (comparer, error) {
	schema, err := avro.ParseWithCache(text, "", &avro.SchemaCache{})
	if err != nil {
		return nil, err
	}
	return func(payload []byte, want map[string]any) error {
		var got map[string]any
		if err := avro.Unmarshal(schema, payload, &got); err != nil {
			return err
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf(wrongValue, got, want)
		}
		return nil
	}, nil
}

// As much of Confluent's imports as the orders use.
const (
	metaProto = `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
		message Meta { map<string, string> params = 2; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }`
	decimalProto = `syntax = "proto3"; package confluent.type;
		message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`
)

// protobufComparer reads the file's first message. A field that the schema lacks makes it unequal.
func protobufComparer(ctx context.Context, text string) (comparer, error) {
	sources := map[string]string{"value.proto": text, "confluent/meta.proto": metaProto, "confluent/type/decimal.proto": decimalProto}
	resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	files, err := compiler.Compile(ctx, "value.proto")
	if err != nil {
		return nil, err
	}
	descriptor := files[0].Messages().Get(0)
	return func(payload []byte, want map[string]any) error {
		body, found := bytes.CutPrefix(payload, []byte{firstMessage})
		if !found {
			return fmt.Errorf("the value %x is not of its schema's first message", payload)
		}
		got := dynamicpb.NewMessage(descriptor)
		if err := proto.Unmarshal(body, got); err != nil {
			return err
		}
		wantJSON, err := json.Marshal(want)
		if err != nil {
			return err
		}
		wanted := dynamicpb.NewMessage(descriptor)
		if err := protojson.Unmarshal(wantJSON, wanted); err != nil {
			return err
		}
		if !proto.Equal(got, wanted) {
			return fmt.Errorf(wrongValue, got, wanted)
		}
		return nil
	}, nil
}
