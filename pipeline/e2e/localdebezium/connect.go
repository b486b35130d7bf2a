package localdebezium

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/migrate/migrate/pipeline/e2e/internal/daemon"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

//go:embed pom.xml
var pom []byte

// Partitions is how many the topic of each table has.
const Partitions = 3

// The converters are those of the connect-standalone.properties that Kafka ships, with no setting changed.
const workerProperties = `bootstrap.servers=%s
listeners=http://%s
offset.storage.file.filename=%s
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
plugin.discovery=service_load
`

// Debezium leaves truncates out unless it is told otherwise.
const connectorProperties = `name=%[1]s
connector.class=io.debezium.connector.postgresql.PostgresConnector
database.hostname=%[2]s
database.port=%[3]s
database.user=%[4]s
database.dbname=%[4]s
plugin.name=pgoutput
topic.prefix=%[1]s
skipped.operations=none
topic.creation.default.partitions=%[5]d
topic.creation.default.replication.factor=-1
`

const logProperties = `log4j.rootLogger=WARN, out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.SimpleLayout
`

// Capture starts Kafka Connect, which writes the changes of each table to the topic PREFIX.public.TABLE.
// It returns when the rows that were there are read, with the function that ends Connect.
func (p *Postgres) Capture(ctx context.Context, brokers []string, prefix string) (stop func(), err error) {
	jars, err := toolcache.Jars(ctx, "connect", pom)
	if err != nil {
		return nil, err
	}
	rest, err := daemon.FreeAddress()
	if err != nil {
		return nil, err
	}
	file := func(name string) string { return filepath.Join(p.dir, name) }
	for name, text := range map[string]string{
		"worker.properties":    fmt.Sprintf(workerProperties, strings.Join(brokers, ","), rest, file("offsets")),
		"connector.properties": fmt.Sprintf(connectorProperties, prefix, p.host, p.port, user, Partitions),
		"log4j.properties":     logProperties,
	} {
		if err := os.WriteFile(file(name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	worker, err := daemon.Start(file("connect.log"), "java", []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData", localkafka.QuickJIT, "-Dlog4j.configuration=file:" + file("log4j.properties"),
		"-cp", jars, "org.apache.kafka.connect.cli.ConnectStandalone", file("worker.properties"), file("connector.properties"),
	})
	if err != nil {
		return nil, err
	}
	err = await(ctx, worker, file("connect.log"), func() bool {
		streams, _ := p.Query(ctx, "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'")
		return streams == "1"
	})
	if err != nil {
		worker.Kill()
		return nil, fmt.Errorf("starting Kafka Connect: %w", err)
	}
	return worker.Kill, nil
}
