package localkafka

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

//go:embed pom.xml
var pom []byte

// ClassPath has the jars of the chosen release, which include its clients.
func ClassPath(ctx context.Context) (string, error) {
	version, err := ChosenVersion()
	if err != nil {
		return "", err
	}
	return jarsOf(ctx, version)
}

func jarsOf(ctx context.Context, version Version) (string, error) {
	return toolcache.Jars(ctx, "kafka", bytes.ReplaceAll(pom, []byte("KAFKA_VERSION"), []byte(version)))
}

// install returns the options with which Java runs a release. On first use it fetches the jars, and makes an archive
// of the classes that a broker loads (class data sharing), with which a broker starts on much less CPU.
func install(ctx context.Context, version Version) ([]string, error) {
	jars, err := jarsOf(ctx, version)
	if err != nil {
		return nil, err
	}
	java := []string{"-Xms128m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars}

	// An archive suits only the build of Java that made it.
	build, err := exec.CommandContext(ctx, "java", "-Xinternalversion").Output()
	if err != nil {
		return nil, fmt.Errorf("running java: %w", err)
	}
	const archive = "classes.jsa"
	dir, err := toolcache.Ensure("kafka-classes", append(build, jars...), func(dir string) error {
		return archiveClasses(ctx, version, java, filepath.Join(dir, archive))
	})
	return append(java, "-XX:SharedArchiveFile="+filepath.Join(dir, archive)), err
}

// archiveClasses has a broker do some ordinary work. Java writes the archive as the broker exits.
func archiveClasses(ctx context.Context, version Version, java []string, archive string) error {
	c, err := start(ctx, version, java, Options{JVM: []string{QuickJIT, "-XX:ArchiveClassesAtExit=" + archive}})
	if err != nil {
		return err
	}
	defer c.Close()

	const name = "warm-up"
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addresses()...), kgo.TransactionalID(name), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, 1, 1, nil, name); err != nil {
		return err
	}
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	if err := client.ProduceSync(ctx, &kgo.Record{Topic: name}).FirstErr(); err != nil {
		return err
	}
	if err := client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	if err := client.PollFetches(ctx).Err(); err != nil {
		return err
	}
	client.Close()
	return c.Stop(ctx, 0)
}
