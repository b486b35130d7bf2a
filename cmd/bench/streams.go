package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

var (
	//go:embed peers/pom.xml
	streamsPom []byte
	//go:embed peers/MigrateOrders.java
	streamsProgram []byte
)

// kafkaStreams runs the orders' plan, written by hand in Java.
func (r *rig) kafkaStreams() contender {
	w := orders(0)
	return contender{name: "Kafka Streams", peer: true, want: w.want, run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		classPath, err := streamsClassPath(ctx)
		if err != nil {
			return sample{}, err
		}
		schema, err := w.parse(w.target)
		if err != nil {
			return sample{}, err
		}
		targetID, err := r.registry.Register(ctx, target+"-value", schema)
		if err != nil {
			return sample{}, err
		}
		args := []string{
			"-XX:-UsePerfData", "-Djava.io.tmpdir=" + r.dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classPath, "MigrateOrders",
			s.topic, fmt.Sprint(s.schemaID), w.source,
			target, fmt.Sprint(targetID), w.target,
			fmt.Sprint(s.records),
			"bootstrap.servers=" + broker, "application.id=" + target, fmt.Sprint("num.stream.threads=", peerThreads(s)),
		}
		for key, value := range peerConsumer {
			args = append(args, "consumer."+key+"="+value)
		}
		for key, value := range peerProducer {
			args = append(args, "producer."+key+"="+value)
		}
		return measure(ctx, "java", args...)
	}}
}

// streamsClassPath fetches the jars and compiles the program, on first use.
func streamsClassPath(ctx context.Context) (string, error) {
	jars, err := toolcache.Jars(ctx, "streams", streamsPom)
	if err != nil {
		return "", err
	}
	classes, err := toolcache.Ensure("streams-peer", streamsProgram, func(dir string) error {
		file := filepath.Join(dir, "MigrateOrders.java")
		if err := os.WriteFile(file, streamsProgram, 0o644); err != nil {
			return err
		}
		return toolcache.Run(ctx, "javac", "-proc:none", "-cp", jars, file)
	})
	return classes + string(os.PathListSeparator) + jars, err
}
