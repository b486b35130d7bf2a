//go:build e2e

package e2e

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/transcode"
)

// Confluent's serializers register schemas and frame records in ways of their own, such as Protobuf as a base64 descriptor.
func TestSchemasOfConfluentsSerializersAreFound(t *testing.T) {
	const avro = `{"type":"record","name":"Order","fields":[{"name":"raw","type":"bytes"},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
		{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}}]}`
	const avroValue = `{"at":{"$timestamp":"2023-11-14T22:13:20.123000+00:00"},"raw":{"$bytes":"ff00"},"total":{"$decimal":"19.99"}}`
	for name, tc := range map[string]struct {
		schema peerSchema
		value  string
	}{
		"Avro":             {peerSchema{Type: "AVRO", Text: avro}, avroValue},
		"Avro with a GUID": {peerSchema{Type: "AVRO", Text: avro, InHeader: true}, avroValue},
		"JSON Schema":      {peerSchema{Type: "JSON", Text: `{"title":"Order","type":"object","properties":{"id":{"type":"integer"}}}`}, `{"id":9007199254740993}`},
		"Protobuf": {peerSchema{Type: "PROTOBUF", Message: "shop.Order", Text: `syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
			message Order { int32 item_count = 1; google.protobuf.Timestamp at = 2; }`}, `{"at":"2023-11-14T22:13:20Z","item_count":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			e := sharedEnv(t)
			topic := e.name("orders")
			e.CreateTopic(topic, 2)
			now := time.Now().UnixMilli()
			sent := []peerRecord{
				{Timestamp: now, Key: json.RawMessage(`"a"`), Value: json.RawMessage(tc.value)},
				{Partition: 1, Timestamp: now, Key: json.RawMessage(`"b"`), Value: json.RawMessage(`null`), Headers: []peerHeader{{"trace", []byte("7")}, {"none", nil}}},
			}
			e.peerProduce(topic, peerSchema{}, tc.schema, sent)
			got := e.peerConsume(topic, peerSchema{}, tc.schema)
			if len(got) != 2 || string(got[0].Value) != tc.value || !reflect.DeepEqual(got[1], sent[1]) {
				t.Fatalf("the peer read back %+v, want %+v", got, sent)
			}

			record := e.ReadCommitted(topic)[0]
			var headers []expression.Header
			for _, h := range record.Headers {
				headers = append(headers, expression.Header(h))
			}
			id, ok := transcode.WriterID(record.Value, headers, false)
			if !ok || (id.Number == 0) != tc.schema.InHeader {
				t.Fatalf("writer schema id = %v, %v", id, ok)
			}
			cluster, err := connect.Open(t.Context(), connect.Config{Brokers: e.brokers, Registry: e.registry})
			must(t, err)
			defer cluster.Close()
			schema, err := cluster.Registry.Lookup(t.Context(), "", id)
			must(t, err)
			if got := schema.Text().Type; got != tc.schema.Type {
				t.Errorf("schema type = %s, want %s", got, tc.schema.Type)
			}
		})
	}
}
