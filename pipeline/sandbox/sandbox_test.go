package sandbox_test

import (
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/sandbox"
)

func start(t *testing.T, options sandbox.Options) (*kafkatest.Client, *sr.Client) {
	box, err := sandbox.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	registry, err := sr.NewClient(sr.URLs(box.Config().Registry))
	if err != nil {
		t.Fatal(err)
	}
	return kafkatest.Dial(t, kgo.SeedBrokers(box.Config().Brokers...)), registry
}

func TestOrdersAreReadableInEveryVersion(t *testing.T) {
	kafka, registry := start(t, sandbox.Options{})
	versions, err := registry.Schemas(t.Context(), sandbox.SourceTopic+"-value")
	if err != nil {
		t.Fatal(err)
	}
	schemas := map[int]avro.Schema{}
	for _, v := range versions {
		if schemas[v.ID], err = avro.ParseWithCache(v.Schema.Schema, "", &avro.SchemaCache{}); err != nil {
			t.Fatal(err)
		}
	}
	written, keys, kinds := map[int]bool{}, map[string]bool{}, map[string]int{}
	for _, r := range kafka.ReadCommitted(sandbox.SourceTopic) {
		if r.Value == nil {
			if kinds["tombstone"]++; !keys[string(r.Key)] {
				t.Errorf("the tombstone of %s deletes nothing", r.Key)
			}
			continue
		}
		id, payload, _ := new(sr.ConfluentHeader).DecodeID(r.Value)
		var order map[string]any
		if err := avro.Unmarshal(schemas[id], payload, &order); err != nil || order["order_id"] != string(r.Key) {
			t.Fatalf("key %s holds %v, %v", r.Key, order, err)
		}
		written[id], keys[string(r.Key)] = true, true
		switch order["order_created_ts_ms"].(type) {
		case int64:
			kinds["plain long"]++
		case time.Time:
			kinds["timestamp"]++
		default:
			if _, ok := order["order_created_ts_ms_legacy"].(int64); !ok {
				t.Fatalf("no creation time in %v", order)
			}
			kinds["legacy"]++
		}
	}
	if len(written) != 3 || len(kinds) != 4 || len(keys)+kinds["tombstone"] != sandbox.Records {
		t.Errorf("%d keys in %d versions: %v", len(keys), len(written), kinds)
	}
	if _, err := registry.SchemaByVersion(t.Context(), sandbox.TargetTopic+"-value", 1); err != nil {
		t.Errorf("the new schema: %v", err)
	}
}

func TestEmptySandboxHoldsNothing(t *testing.T) {
	kafka, registry := start(t, sandbox.Options{Empty: true})
	if topics, err := kafka.Admin.ListTopics(t.Context()); err != nil || len(topics) > 0 {
		t.Errorf("topics: %v, %v", topics.Names(), err)
	}
	if subjects, err := registry.Subjects(t.Context()); err != nil || len(subjects) > 0 {
		t.Errorf("subjects: %v, %v", subjects, err)
	}
}

func TestEachSandboxIsAClusterOfItsOwn(t *testing.T) {
	clusterID := func() string {
		kafka, _ := start(t, sandbox.Options{Empty: true})
		metadata, err := kafka.Admin.BrokerMetadata(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return metadata.Cluster
	}
	if first := clusterID(); first == clusterID() {
		t.Errorf("both have the id %q", first)
	}
}
