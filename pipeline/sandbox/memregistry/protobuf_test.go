package memregistry_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
	"github.com/migrate/migrate/transform/format/schema"
)

// orderDescriptor is what protoc makes of orderText: the map's entry comes before Line.
const (
	orderText       = `syntax = "proto3"; message Order { map<string, string> labels = 1; message Line {} }`
	orderDescriptor = `name: "order.proto" syntax: "proto3" message_type { name: "Order"
		field { name: "labels" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Order.LabelsEntry" }
		nested_type { name: "LabelsEntry" options { map_entry: true }
			field { name: "key" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
			field { name: "value" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING } }
		nested_type { name: "Line" } }`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A record names its message by position, so each form in which the registry gives a schema must keep the positions.
func TestMessagesKeepTheirIndexesInBothForms(t *testing.T) {
	var file descriptorpb.FileDescriptorProto
	check(t, prototext.Unmarshal([]byte(orderDescriptor), &file))
	binary, err := proto.Marshal(&file)
	check(t, err)

	for given, index := range map[string]int{orderText: 0, base64.StdEncoding.EncodeToString(binary): 1} {
		registry := registrytest.New(t)
		id := registry.Register("orders", sr.Schema{Type: sr.TypeProtobuf, Schema: given})
		read := func(query string) string {
			var answer sr.Schema
			check(t, json.Unmarshal(registry.Must("GET", fmt.Sprintf("/schemas/ids/%d%s", id, query), nil), &answer))
			return answer.Schema
		}

		text := read("")
		parsed, err := schema.ParseText(schema.Text{Type: "PROTOBUF", Text: text})
		check(t, err)
		line, err := parsed.CodecOf("Order.Line")
		check(t, err)
		// The indexes are a count and a path, as zigzag numbers.
		if !strings.Contains(text, "message Order") || !slices.Equal(line.Selector(), []byte{4, 0, byte(2 * index)}) {
			t.Errorf("Line has the indexes %v in\n%s", line.Selector(), text)
		}
		if again := registry.Register("orders", sr.Schema{Type: sr.TypeProtobuf, Schema: text}); again != id {
			t.Errorf("the registry's own text got the id %d, not %d", again, id)
		}

		serialized, err := base64.StdEncoding.DecodeString(read("?format=serialized"))
		check(t, err)
		check(t, proto.Unmarshal(serialized, &file))
		if nested := file.GetMessageType()[0].GetNestedType(); nested[index].GetName() != "Line" {
			t.Errorf("Line is not at %d in %v", index, nested)
		}
	}
}
