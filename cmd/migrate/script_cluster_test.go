package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/sandbox"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/example"
)

// clusterCommands give a script a broker and a registry of its own:
//
//	cluster [orders]                        start them, empty or with the sandbox's orders, and point migrate at them
//	topic NAME PARTITIONS [CONFIG=VALUE]... create a topic
//	register SUBJECT SCHEMA                 register a schema file
//	produce TOPIC SCHEMA FILE [KEYSCHEMA]   write a file of [scriptRecord] lines, registering under TOPIC-value and TOPIC-key
//	write TOPIC FILE [OPTION=N]...          write keys and values as they stand: see [scriptCluster.write]
//	dump TOPIC [headers]                    print the committed records as: PARTITION KEY VALUE [NAME=VALUE]...
//	commit GROUP TOPIC PARTITION=OFFSET...  commit offsets for a consumer group
//	offsets GROUP                           print a group's offsets as: TOPIC PARTITION OFFSET
var clusterCommands = map[string]scriptCommand{
	"cluster":  clusterCommand(0, (*scriptCluster).start),
	"topic":    clusterCommand(2, (*scriptCluster).topic),
	"register": clusterCommand(2, func(c *scriptCluster, args []string) { c.register(args[0], args[1]) }),
	"produce":  clusterCommand(3, (*scriptCluster).produce),
	"write":    clusterCommand(2, (*scriptCluster).write),
	"dump":     clusterCommand(1, (*scriptCluster).dump),
	"commit":   clusterCommand(3, (*scriptCluster).commit),
	"offsets":  clusterCommand(1, (*scriptCluster).offsets),
}

type scriptClusterKey struct{}

type scriptCluster struct {
	*testscript.TestScript
	box      *sandbox.Sandbox
	kafka    *kafkatest.Client
	registry *sr.Client
}

func (c *scriptCluster) Helper()          {}
func (c *scriptCluster) Cleanup(f func()) { c.Defer(f) }

func clusterCommand(leastArgs int, run func(*scriptCluster, []string)) scriptCommand {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		c := ts.Value(scriptClusterKey{}).(*scriptCluster)
		c.TestScript = ts
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes at least %d arguments, and no !", leastArgs)
		}
		if c.box == nil && leastArgs > 0 {
			ts.Fatalf("the script has no cluster yet")
		}
		run(c, args)
	}
}

func (c *scriptCluster) start(args []string) {
	var err error
	c.box, err = sandbox.Start(context.Background(), sandbox.Options{Empty: !slices.Contains(args, "orders")})
	c.Check(err)
	c.Defer(c.box.Close)
	config := c.box.Config()
	c.kafka = kafkatest.Dial(c, kgo.SeedBrokers(config.Brokers...))
	c.registry, err = sr.NewClient(sr.URLs(config.Registry))
	c.Check(err)
	c.Setenv("MIGRATE_BROKERS", strings.Join(config.Brokers, ","))
	c.Setenv("MIGRATE_REGISTRY", config.Registry)
}

func (c *scriptCluster) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	c.Check(err)
	return n
}

func (c *scriptCluster) topic(args []string) {
	c.kafka.CreateTopic(args[0], int32(c.number(args[1])), args[2:]...)
}

// register returns a function that frames JSON values with the schema.
func (c *scriptCluster) register(subject, file string) func(json.RawMessage) []byte {
	schema, err := schema.ReadFile(c.MkAbs(file))
	c.Check(err)
	id, err := c.box.Register(context.Background(), subject, schema)
	if err != nil {
		// A real subject with incompatible versions is at the level NONE.
		c.Check(c.registry.SetCompatibility(context.Background(), sr.SetCompatibility{Level: sr.CompatNone}, subject)[0].Err)
		id, err = c.box.Register(context.Background(), subject, schema)
	}
	c.Check(err)
	return func(value json.RawMessage) []byte {
		framed, err := example.Encode(schema, id, string(value))
		c.Check(err)
		return framed
	}
}

// scriptRecord is one line of JSON. Every member is optional.
type scriptRecord struct {
	Partition int32
	Key       json.RawMessage // a string, or a value of the key's schema
	Value     json.RawMessage // absent or null is a tombstone
	Hex       *string         // the value's bytes as they are, for broken records
	Timestamp int64           // epoch milliseconds
	Headers   map[string]string
}

func (c *scriptCluster) produce(args []string) {
	topic := args[0]
	encodeValue := c.register(topic+"-value", args[1])
	encodeKey := func(quoted json.RawMessage) []byte {
		var key string
		c.Check(json.Unmarshal(quoted, &key))
		return []byte(key)
	}
	if len(args) > 3 {
		encodeKey = c.register(topic+"-key", args[3])
	}
	lines := json.NewDecoder(strings.NewReader(c.ReadFile(args[2])))
	lines.DisallowUnknownFields()
	var records []*kgo.Record
	for lines.More() {
		var line scriptRecord
		c.Check(lines.Decode(&line))
		r := &kgo.Record{Topic: topic, Partition: line.Partition, Key: unlessNull(line.Key, encodeKey), Value: unlessNull(line.Value, encodeValue)}
		if line.Hex != nil {
			var err error
			r.Value, err = hex.AppendDecode([]byte{}, []byte(*line.Hex))
			c.Check(err)
		}
		if line.Timestamp != 0 {
			r.Timestamp = time.UnixMilli(line.Timestamp)
		}
		for _, name := range slices.Sorted(maps.Keys(line.Headers)) {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: []byte(line.Headers[name])})
		}
		records = append(records, r)
	}
	c.kafka.Produce(records...)
}

func unlessNull(value json.RawMessage, encode func(json.RawMessage) []byte) []byte {
	if value == nil || string(value) == "null" {
		return nil
	}
	return encode(value)
}

func (c *scriptCluster) dump(args []string) {
	out := c.Stdout()
	for _, r := range c.kafka.ReadCommitted(args[0]) {
		fmt.Fprintf(out, "%d %s %s", r.Partition, c.show(r.Key), c.show(r.Value))
		if slices.Contains(args[1:], "headers") {
			for _, h := range r.Headers {
				fmt.Fprintf(out, " %s=%q", h.Key, h.Value)
			}
		}
		fmt.Fprintln(out)
	}
}

// show prints Avro as JSON with sorted keys, read by hamba rather than by the code under test.
// JSON is printed as it is, Protobuf in hex, and anything unframed or broken as a quoted string.
func (c *scriptCluster) show(data []byte) string {
	if data == nil {
		return "null"
	}
	quoted := strconv.Quote(string(data))
	id, payload, err := new(sr.ConfluentHeader).DecodeID(data)
	if err != nil {
		return quoted
	}
	schema, err := c.registry.SchemaByID(context.Background(), id)
	switch {
	case err != nil:
		return quoted
	case schema.Type == sr.TypeJSON:
		return string(payload)
	case schema.Type == sr.TypeProtobuf:
		return hex.EncodeToString(payload)
	}
	var value any
	if avro.Unmarshal(c.parseAvro(schema, &avro.SchemaCache{}), payload, &value) != nil {
		return quoted
	}
	text, err := json.Marshal(value)
	c.Check(err)
	return string(text)
}

func (c *scriptCluster) parseAvro(schema sr.Schema, names *avro.SchemaCache) avro.Schema {
	for _, ref := range schema.References {
		referred, err := c.registry.SchemaByVersion(context.Background(), ref.Subject, ref.Version)
		c.Check(err)
		c.parseAvro(referred.Schema, names)
	}
	parsed, err := avro.ParseWithCache(schema.Schema, "", names)
	c.Check(err)
	return parsed
}

func (c *scriptCluster) commit(args []string) {
	var offsets kadm.Offsets
	for _, arg := range args[2:] {
		partition, offset, _ := strings.Cut(arg, "=")
		offsets.AddOffset(args[1], int32(c.number(partition)), c.number(offset), -1)
	}
	c.Check(c.kafka.Admin.CommitAllOffsets(context.Background(), args[0], offsets))
}

func (c *scriptCluster) offsets(args []string) {
	offsets, err := c.kafka.Admin.FetchOffsets(context.Background(), args[0])
	c.Check(cmp.Or(err, offsets.Error()))
	out := c.Stdout()
	for _, o := range offsets.Sorted() {
		fmt.Fprintln(out, o.Topic, o.Partition, o.At)
	}
}
