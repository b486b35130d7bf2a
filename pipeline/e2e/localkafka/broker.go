package localkafka

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/internal/daemon"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

const startTimeout = 4 * time.Minute

type broker struct {
	id                         int
	dir                        string
	java                       []string // options
	plain, secured, controller string

	process *daemon.Process // nil unless started
	// killedAt is when the last process was killed. ZooKeeper takes it for alive until its session has timed out.
	killedAt time.Time
}

func newBroker(id int, parent string, java []string) (*broker, error) {
	b := &broker{id: id, dir: filepath.Join(parent, fmt.Sprint(id)), java: java}
	for _, address := range []*string{&b.plain, &b.secured, &b.controller} {
		var err error
		if *address, err = daemon.FreeAddress(); err != nil {
			return nil, err
		}
	}
	return b, os.Mkdir(b.dir, 0o755)
}

func (b *broker) configFile() string { return filepath.Join(b.dir, "server.properties") }
func (b *broker) logFile() string    { return filepath.Join(b.dir, "server.log") }

// format prepares the data folder of a broker that runs without ZooKeeper.
func (b *broker) format(ctx context.Context, java []string, clusterID string) error {
	tool := []string{QuickJIT, "kafka.tools.StorageTool", "format", "--cluster-id=" + clusterID, "--config", b.configFile()}
	return toolcache.Run(ctx, "java", slices.Concat(java, tool)...)
}

// start returns when the broker serves, and knows of at least that many brokers.
func (b *broker) start(ctx context.Context, brokers int) (err error) {
	b.process, err = daemon.Start(b.logFile(), "java", slices.Concat(b.java, []string{"kafka.Kafka", b.configFile()}))
	if err != nil {
		return err
	}
	return b.await(ctx, brokers)
}

func (b *broker) await(ctx context.Context, brokers int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !b.serves(ctx, brokers) {
		select {
		case <-b.process.Gone():
			return fmt.Errorf("broker %d exited:\n%s", b.id, toolcache.Tail(b.logFile()))
		case <-ctx.Done():
			return fmt.Errorf("waiting for broker %d: %w\n%s", b.id, ctx.Err(), toolcache.Tail(b.logFile()))
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

func (b *broker) serves(ctx context.Context, brokers int) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.plain), kgo.RequestRetries(0))
	if err != nil {
		return false
	}
	defer client.Close()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	return err == nil && len(metadata.Brokers) >= brokers && slices.Contains(metadata.Brokers.NodeIDs(), int32(b.id))
}

func (b *broker) signal(name string) error {
	if b.process == nil {
		return fmt.Errorf("broker %d is not running", b.id)
	}
	if err := b.process.Signal(name); err != nil {
		return fmt.Errorf("broker %d has exited:\n%s", b.id, toolcache.Tail(b.logFile()))
	}
	return nil
}

func (b *broker) stop(ctx context.Context) error {
	if err := b.signal("TERM"); err != nil {
		return err
	}
	select {
	case <-b.process.Gone():
		b.process = nil
		return nil
	case <-ctx.Done():
		return fmt.Errorf("stopping broker %d: %w\n%s", b.id, ctx.Err(), toolcache.Tail(b.logFile()))
	}
}

func (b *broker) kill() {
	if b.process != nil {
		b.process.Kill()
		b.process = nil
		b.killedAt = time.Now()
	}
}
