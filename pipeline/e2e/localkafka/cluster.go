// Package localkafka runs real Apache Kafka on loopback, without Docker, for tests and benchmarks.
// It needs sh, Java 17 or later, and Maven, which fetches the jars into the user's cache folder once.
//
// It is test support, not API: it may change in any release.
package localkafka

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/e2e/internal/daemon"
)

// QuickJIT is an option of the JVM that suits brokers that live for minutes and share a small machine with the tests.
const QuickJIT = "-XX:TieredStopAtLevel=1"

// InternalPartitions is how many partitions Kafka's topics for offsets and for transactions have.
const InternalPartitions = 3

// The login that [Options.ACLs] sets up.
const (
	User     = "migrate"
	Password = "local-only"
)

// Options shape a cluster. The zero value is one plaintext broker.
type Options struct {
	// Brokers is 1, 2 or 3. Three are each a controller, and topics are replicated to all by default.
	// Of two, the first is the controller, and topics have one replica by default.
	Brokers int
	// Config adds to the brokers' server.properties, or overrides them.
	Config map[string]string
	// Secured is the protocol of a second listener, named SECURED, such as SASL_SSL. Config sets up its keys and mechanisms.
	Secured string
	// ACLs turns on the authorizer. [User] logs in to the second listener with SASL/PLAIN, and may do nothing
	// until it is granted. Clients of the plaintext listener may do anything.
	ACLs bool
	// JVM holds options for the brokers that follow the defaults, and so override them, such as -Xmx1g.
	JVM []string
	// Classes is a folder of Java classes that Config names, such as a policy.
	Classes string
}

// Cluster is a running Kafka. Its brokers end with this process, however that ends.
// Their ids count from 0. It is not safe for concurrent use.
type Cluster struct {
	version Version
	dir     string
	brokers []*broker

	zooKeeper        *daemon.Process // nil unless the version needs it
	zooKeeperAddress string
}

// Start runs the [ChosenVersion], and returns when all brokers serve. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	version, err := ChosenVersion()
	if err != nil {
		return nil, err
	}
	java, err := install(ctx, version)
	if err != nil {
		return nil, err
	}
	if options.Classes != "" {
		java[slices.Index(java, "-cp")+1] += string(os.PathListSeparator) + options.Classes
	}
	return start(ctx, version, java, options)
}

func start(ctx context.Context, version Version, java []string, options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "localkafka-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{version: version, dir: dir}
	if err := c.startServers(ctx, slices.Concat(java, []string{"-Djava.io.tmpdir=" + dir}), options); err != nil {
		c.Close()
		return nil, fmt.Errorf("starting Kafka %s: %w", version, err)
	}
	return c, nil
}

func (c *Cluster) startServers(ctx context.Context, java []string, options Options) error {
	if c.version.needsZooKeeper() {
		if err := c.startZooKeeper(java); err != nil {
			return err
		}
	}
	for id := range max(options.Brokers, 1) {
		b, err := newBroker(id, c.dir, slices.Concat(java, options.JVM))
		if err != nil {
			return err
		}
		c.brokers = append(c.brokers, b)
	}
	id := newClusterID()
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range c.brokers {
		group.Go(func() error {
			if err := os.WriteFile(b.configFile(), []byte(c.serverProperties(b, options)), 0o600); err != nil {
				return err
			}
			if !c.version.needsZooKeeper() {
				if err := b.format(ctx, java, id); err != nil {
					return err
				}
			}
			return b.start(ctx, len(c.brokers))
		})
	}
	return group.Wait()
}

// zooKeeperTick is how often ZooKeeper looks for sessions that have timed out. A session may last 20 ticks at most.
const zooKeeperTick = 500 * time.Millisecond

func (c *Cluster) startZooKeeper(java []string) (err error) {
	c.zooKeeperAddress, err = daemon.FreeAddress()
	if err != nil {
		return err
	}
	host, port, _ := strings.Cut(c.zooKeeperAddress, ":")
	properties := fmt.Sprintf("dataDir=%s\nclientPortAddress=%s\nclientPort=%s\ntickTime=%d\nadmin.enableServer=false\nforceSync=no\n",
		filepath.Join(c.dir, "zookeeper"), host, port, zooKeeperTick.Milliseconds())
	file := filepath.Join(c.dir, "zookeeper.properties")
	if err := os.WriteFile(file, []byte(properties), 0o600); err != nil {
		return err
	}
	server := []string{QuickJIT, "-Dzookeeper.jmx.log4j.disable=true", "org.apache.zookeeper.server.ZooKeeperServerMain", file}
	c.zooKeeper, err = daemon.Start(filepath.Join(c.dir, "zookeeper.log"), "java", slices.Concat(java, server))
	return err
}

// Dir returns the folder that holds the brokers' data and logs.
func (c *Cluster) Dir() string {
	return c.dir
}

// LogFile returns the path of a broker's warnings and errors.
func (c *Cluster) LogFile(id int) string {
	return c.brokers[id].logFile()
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

// Stop shuts a broker down cleanly, and returns when it is gone.
func (c *Cluster) Stop(ctx context.Context, id int) error {
	return c.brokers[id].stop(ctx)
}

// Freeze halts a broker, as a long pause for garbage collection would. Its connections stay open.
func (c *Cluster) Freeze(id int) error {
	return c.brokers[id].signal("STOP")
}

// Thaw lets a frozen broker go on.
func (c *Cluster) Thaw(id int) error {
	return c.brokers[id].signal("CONT")
}

// Restart kills a broker if it runs, starts it on the same data and ports, and returns when it serves.
func (c *Cluster) Restart(ctx context.Context, id int) error {
	c.Kill(id)
	if c.version.needsZooKeeper() {
		// A broker exits if it finds its id still registered.
		time.Sleep(time.Until(c.brokers[id].killedAt.Add(sessionTimeout + 2*zooKeeperTick)))
	}
	return c.brokers[id].start(ctx, 1)
}

// Close kills all brokers and deletes their data.
func (c *Cluster) Close() {
	for _, b := range c.brokers {
		b.kill()
	}
	if c.zooKeeper != nil {
		c.zooKeeper.Kill()
	}
	os.RemoveAll(c.dir)
}
