//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

// peerSchema tells the peer how to write or read keys or values. The zero value is plain text.
type peerSchema struct {
	Type string `json:"type"` // AVRO, PROTOBUF or JSON
	// Text is the schema. To read Avro or JSON it is not needed: the writer's comes from the registry.
	Text string `json:"text"`
	// Message is the full name of a Protobuf message.
	Message string `json:"message"`
	// References holds the texts that the schema refers to, by name. Each is registered under that name.
	References map[string]string `json:"references"`
	// InHeader writes the schema's GUID in a header, in place of its id in a prefix.
	InHeader bool `json:"in_header"`
	// Contract runs the encryption rules of the subject, with Confluent's local KMS. Records are written with its latest version.
	Contract bool `json:"contract"`

	Descriptors []byte `json:"descriptors"` // compiled from Text and its imports, as Python cannot parse .proto
}

// peerRecord is one line to or from the peer. peer/peer.py says how values that JSON lacks are written.
type peerRecord struct {
	Partition int32           `json:"partition"`
	Offset    int64           `json:"offset"`
	Timestamp int64           `json:"timestamp"` // epoch milliseconds; 0 is now
	Key       json.RawMessage `json:"key"`
	Value     json.RawMessage `json:"value"` // compact, with sorted keys; null is a tombstone
	Headers   []peerHeader    `json:"headers"`
}

type peerHeader struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// python is the interpreter of a virtual environment with the peer's pinned requirements.
var python = sync.OnceValues(func() (string, error) {
	const requirements = "peer/requirements.txt"
	recipe, err := os.ReadFile(requirements)
	if err != nil {
		return "", err
	}
	interpreter := func(dir string) string { return filepath.Join(dir, "bin", "python") }
	dir, err := toolcache.Ensure("python-peer", recipe, func(dir string) error {
		if err := toolcache.Run(context.Background(), "python3", "-m", "venv", dir); err != nil {
			return err
		}
		return toolcache.Run(context.Background(), interpreter(dir), "-m", "pip", "install", "--quiet", "--requirement", requirements)
	})
	return interpreter(dir), err
})

// peerProduce writes records through Confluent's serializers, which register the schemas under TOPIC-key and TOPIC-value.
func (e *env) peerProduce(topic string, key, value peerSchema, records []peerRecord) {
	e.t.Helper()
	if (key.InHeader || value.InHeader) && !e.givesGUIDs() {
		e.t.Skip("the registry has no GUIDs")
	}
	if (key.Type == "PROTOBUF" || value.Type == "PROTOBUF") && !e.takesDescriptors() {
		e.t.Skip("the registry takes no descriptors, and the peer registers Protobuf in no other form")
	}
	e.peer("produce", topic, key, value, records)
}

// peerConsume reads a topic's committed records through Confluent's deserializers, by partition and then offset.
func (e *env) peerConsume(topic string, key, value peerSchema) []peerRecord {
	e.t.Helper()
	return e.peerRead("consume", topic, key, value)
}

// peerResume is like peerConsume for a member of a group. It starts at the group's offsets, stops after
// at most limit records, and commits.
func (e *env) peerResume(group string, limit int, topic string, key, value peerSchema) []peerRecord {
	e.t.Helper()
	return e.peerRead(fmt.Sprintf("resume %s %d", group, limit), topic, key, value)
}

func (e *env) peerRead(action, topic string, key, value peerSchema) []peerRecord {
	e.t.Helper()
	reader := *e
	if os.Getenv("MIGRATE_E2E_REGISTRY") != "" && (key.Type == "PROTOBUF" || value.Type == "PROTOBUF") {
		reader.registry = e.servingDescriptors()
	}
	var records []peerRecord
	for lines := json.NewDecoder(bytes.NewReader(reader.peer(action, topic, key, value, nil))); lines.More(); {
		var r peerRecord
		must(e.t, lines.Decode(&r))
		records = append(records, r)
	}
	return records
}

func (e *env) peer(action, topic string, key, value peerSchema, records []peerRecord) []byte {
	e.t.Helper()
	interpreter, err := python()
	must(e.t, err)
	var stdin, stderr bytes.Buffer
	lines := json.NewEncoder(&stdin)
	must(e.t, lines.Encode(map[string]any{
		"brokers": strings.Join(e.brokers, ","), "registry": e.registry, "topic": topic, "key": e.compiled(key), "value": e.compiled(value),
	}))
	for _, r := range records {
		must(e.t, lines.Encode(r))
	}
	ctx, cancel := context.WithTimeout(e.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, interpreter, append([]string{"peer/peer.py"}, strings.Fields(action)...)...)
	cmd.Stdin, cmd.Stderr = &stdin, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		e.t.Fatalf("peer %s %s: %v\n%s", action, topic, err, &stderr)
	}
	return stdout
}

func (e *env) compiled(schema peerSchema) peerSchema {
	e.t.Helper()
	if schema.Type != "PROTOBUF" {
		return schema
	}
	file, err := compileProto(e.t.Context(), schema.Text, schema.References)
	must(e.t, err)
	schema.Descriptors, err = proto.Marshal(&descriptorpb.FileDescriptorSet{File: withImports(file)})
	must(e.t, err)
	return schema
}

func compileProto(ctx context.Context, text string, references map[string]string) (protoreflect.FileDescriptor, error) {
	const name = "peer.proto"
	texts := map[string]string{name: text}
	maps.Copy(texts, references)
	source := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(texts)}
	files, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(source)}).Compile(ctx, name)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// withImports lists a file after all that it imports. Python does not mind meeting one twice.
func withImports(file protoreflect.FileDescriptor) []*descriptorpb.FileDescriptorProto {
	var files []*descriptorpb.FileDescriptorProto
	for i := range file.Imports().Len() {
		files = append(files, withImports(file.Imports().Get(i).FileDescriptor)...)
	}
	return append(files, protodesc.ToFileDescriptorProto(file))
}
