// Package localkafka runs real Apache Kafka on loopback, without Docker, for tests and benchmarks.
// It needs sh, Java 17 or later, and Maven, which fetches the jars into the user's cache folder once.
//
// It is test support, not API: it may change in any release.
package localkafka

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Options shape a cluster. The zero value is one plaintext broker.
type Options struct {
	// Brokers is 1 or 3. Each is also a controller, and topics are replicated to all by default.
	Brokers int
	// Config adds to the brokers' server.properties, or overrides them.
	Config map[string]string
	// Secured is the protocol of a second listener, named SECURED, such as SASL_SSL. Config sets up its keys and mechanisms.
	Secured string
	// JVM holds options that follow the defaults, and so override them, such as -Xmx1g.
	JVM []string
}

// Cluster is a running Kafka. Its brokers end with this process, however that ends.
// Their ids count from 0. It is not safe for concurrent use.
type Cluster struct {
	dir     string
	brokers []*broker
}

// Start returns when all brokers serve. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	jars, err := classPath(ctx)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	if c.dir, err = os.MkdirTemp("", "localkafka-"); err != nil {
		return nil, err
	}
	java := slices.Concat([]string{"java", "-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + c.dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars}, options.JVM)
	if err := c.start(ctx, java, options); err != nil {
		c.Close()
		return nil, fmt.Errorf("starting Kafka: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, java []string, options Options) error {
	for id := range max(options.Brokers, 1) {
		b, err := newBroker(id, c.dir, java)
		if err != nil {
			return err
		}
		c.brokers = append(c.brokers, b)
	}
	id := newClusterID()
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range c.brokers {
		group.Go(func() error {
			if err := b.format(ctx, id, serverProperties(b, c.brokers, options)); err != nil {
				return err
			}
			return b.start(ctx, len(c.brokers))
		})
	}
	return group.Wait()
}

// Addresses returns the plaintext host:port of each broker, by id.
func (c *Cluster) Addresses() []string {
	return c.each(func(b *broker) string { return b.plain })
}

// SecuredAddresses returns the host:port of each broker's secured listener, by id.
func (c *Cluster) SecuredAddresses() []string {
	return c.each(func(b *broker) string { return b.secured })
}

func (c *Cluster) each(address func(*broker) string) []string {
	addresses := make([]string, len(c.brokers))
	for i, b := range c.brokers {
		addresses[i] = address(b)
	}
	return addresses
}

// Kill ends a broker as kill -9 does, and returns when it is gone.
func (c *Cluster) Kill(id int) {
	c.brokers[id].kill()
}

// Restart kills a broker if it runs, starts it on the same data and ports, and returns when it serves.
func (c *Cluster) Restart(ctx context.Context, id int) error {
	c.Kill(id)
	return c.brokers[id].start(ctx, 1)
}

// Close kills all brokers and deletes their data.
func (c *Cluster) Close() {
	for _, b := range c.brokers {
		b.kill()
	}
	os.RemoveAll(c.dir)
}
