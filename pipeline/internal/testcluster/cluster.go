// Package testcluster gives a Go test its own broker and schema registry, in memory.
package testcluster

import (
	"log/slog"
	"net/url"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/e2e/registrytest"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/example"
)

// Cluster lasts as long as its test. CreateTopic, Produce, ReadCommitted, NewClient and Admin come from [kafkatest.Client].
type Cluster struct {
	*kafkatest.Client
	// Kafka and Registry are the servers, for injecting faults.
	Kafka    *kfake.Cluster
	Registry *registrytest.Server
	// Config reaches them, and Conn is the product's connection, made from it.
	Config connect.Config
	Conn   *connect.Cluster

	t testing.TB
}

// New starts one broker, unless the options say otherwise, and a registry.
func New(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	kafka, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(100 * time.Millisecond)}, options...)...)
	if err != nil {
		t.Fatalf("starting the broker: %v", err)
	}
	t.Cleanup(kafka.Close)
	c := &Cluster{Client: kafkatest.Dial(t, kgo.SeedBrokers(kafka.ListenAddrs()...)), Kafka: kafka, Registry: registrytest.Start(t), t: t}
	c.Config = connect.Config{Brokers: kafka.ListenAddrs(), Registry: c.Registry.URL(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	if c.Conn, err = connect.Open(t.Context(), c.Config); err != nil {
		t.Fatalf("connecting: %v", err)
	}
	t.Cleanup(c.Conn.Close)
	return c
}

// Writer is a registered schema.
type Writer struct {
	ID     uint32
	Schema *schema.Schema

	t testing.TB
}

// Register registers an Avro schema under a subject.
func (c *Cluster) Register(subject, avro string) Writer {
	c.t.Helper()
	return c.RegisterText(subject, schema.Text{Type: "AVRO", Name: subject, Text: avro})
}

// RegisterText registers a schema of any format under a subject, with its references.
// A subject that does not take it is put at the level NONE, as a real one with that history would be.
func (c *Cluster) RegisterText(subject string, text schema.Text) Writer {
	c.t.Helper()
	schema, err := schema.ParseText(text)
	if err != nil {
		c.t.Fatalf("parsing the schema for %s: %v", subject, err)
	}
	id, err := c.Conn.Registry.Register(c.t.Context(), plan.Output{Subject: subject, Schema: schema})
	if err != nil {
		c.Registry.Must("PUT", "/config/"+url.PathEscape(subject), `{"compatibility":"NONE"}`)
		id, err = c.Conn.Registry.Register(c.t.Context(), plan.Output{Subject: subject, Schema: schema})
	}
	if err != nil {
		c.t.Fatalf("registering: %v", err)
	}
	return Writer{ID: id, Schema: schema, t: c.t}
}

// Encode returns a value, given as JSON, framed as a producer would send it.
func (w Writer) Encode(json string) []byte {
	w.t.Helper()
	framed, err := example.Encode(w.Schema, w.ID, json)
	if err != nil {
		w.t.Fatalf("encoding %s: %v", json, err)
	}
	return framed
}
