// Package pipeline runs plans against Kafka and a schema registry. [Connect] returns a [Cluster],
// which has one method for each thing that the migrate command can do.
//
// An error that holds a [*Refusal] means that the answer is no: the work is unsafe, or the data is at fault.
// Any other error means that the work could not be done.
package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/internal/refusal"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

// Config says how to reach Kafka and the schema registry: Brokers, Registry, a client.properties File and
// single Properties. Its zero value means localhost:9092 and http://localhost:8081.
type Config = connect.Config

// Refusal is the error for "the answer is no". It lists its Problems.
type Refusal = refusal.Error

// Problem is one reason for a [Refusal]: a stable Rule id, a Message and a Remedy.
type Problem = refusal.Problem

// Cluster is a Kafka cluster with its schema registry. It is safe for concurrent use.
type Cluster struct {
	conn *connect.Cluster
}

// Connect reads the settings and checks, within seconds, that Kafka lets us in.
// The registry is first contacted when something needs a schema.
func Connect(ctx context.Context, config Config) (*Cluster, error) {
	conn, err := connect.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Cluster{conn: conn}, nil
}

// Close releases the connection.
func (c *Cluster) Close() {
	c.conn.Close()
}
