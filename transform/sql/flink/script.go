package flink

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/migrate/migrate/transform/sql"
)

// No Avro field can have a $ in its name.
const (
	keyColumn       = "`$key`"
	timestampColumn = "`$timestamp`"
	headersColumn   = "`$headers`"
	partitionColumn = "`$partition`"
	offsetColumn    = "`$offset`"
	placeColumn     = "`$place`"
)

// option is a setting of the job or of a table. One with no value is left out.
type option struct{ key, value string }

func (o option) String() string { return quote(o.key) + " = " + quote(o.value) }

func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}

func (e *exporter) script(s statement) string {
	var b strings.Builder
	for _, line := range e.notes() {
		b.WriteString(sql.Comment(line))
	}
	b.WriteString("\n")
	for _, o := range []option{
		{"pipeline.name", e.jobName()},
		{"execution.runtime-mode", "streaming"},
		{"execution.checkpointing.mode", "EXACTLY_ONCE"},
		{"execution.checkpointing.interval", "1 s"},
		{"restart-strategy.type", "exponential-delay"},
		{"restart-strategy.exponential-delay.attempts-before-reset-backoff", "10"}, // or a guard would restart the job for ever
		{"table.local-time-zone", "UTC"},
		{"table.exec.legacy-cast-behaviour", "DISABLED"},
		{"table.exec.sink.not-null-enforcer", "ERROR"},
	} {
		fmt.Fprintf(&b, "SET %s;\n", o)
	}
	e.writeSource(&b)
	e.writeSink(&b)
	e.writeInsert(&b, s)
	return b.String()
}

// jobName differs from the group of migrate run, whose offsets Flink must not overwrite.
func (e *exporter) jobName() string { return "migrate-flink." + e.plan.File.Name }

func (e *exporter) table(role string) string {
	return sql.Identifier(e.plan.File.Name + "_" + role)
}

func (e *exporter) writeSource(b *strings.Builder) {
	schema, _ := json.Marshal(readerSchema(e.root)) // plain data
	columns := append(e.root.columnTypes(true),
		partitionColumn+" INT METADATA FROM 'partition' VIRTUAL",
		offsetColumn+" BIGINT METADATA FROM 'offset' VIRTUAL",
		fmt.Sprintf("%s AS ', at partition ' || CAST(%s AS STRING) || ' offset ' || CAST(%s AS STRING)", placeColumn, partitionColumn, offsetColumn))
	e.writeTable(b, "source", e.options.Source, e.plan.File.Source.Topic, columns, []option{
		{"properties.group.id", e.jobName()},
		{"properties.isolation.level", "read_committed"},
		{"scan.startup.mode", when(!e.options.Compacted, "earliest-offset")},
		{"scan.bounded.mode", when(e.options.Bounded, "latest-offset")},
		{"value.avro-confluent.schema", string(schema)},
	})
}

func (e *exporter) writeSink(b *strings.Builder) {
	schema, _ := hujson.Minimize([]byte(e.section.To.Schema.Document.Text())) // it was parsed in this way
	e.writeTable(b, "target", e.options.Target, e.plan.File.Target.Topic, sinkColumns(e.section.To.Model(), true), []option{
		{"properties.compression.type", e.options.Compression},
		{"properties.transaction.timeout.ms", "900000"}, // a broker's default limit, which Flink's default exceeds
		{"sink.delivery-guarantee", "exactly-once"},
		{"sink.transactional-id-prefix", e.jobName()},
		{"value.avro-confluent.subject", e.plan.Subject(e.section)},
		{"value.avro-confluent.schema", string(bytes.TrimSpace(schema))},
	})
}

func (e *exporter) writeTable(b *strings.Builder, role string, at Cluster, topic string, columns []string, own []option) {
	upsert := e.options.Compacted
	columns = slices.Concat([]string{
		keyColumn + " " + notNull("BYTES", upsert),
		timestampColumn + " TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'",
		headersColumn + " MAP<STRING, BYTES> METADATA FROM 'headers'",
	}, columns)
	if upsert {
		columns = append(columns, "PRIMARY KEY ("+keyColumn+") NOT ENFORCED")
	}
	var options []string
	for _, o := range append([]option{
		{"connector", when(upsert, "upsert-") + "kafka"},
		{"topic", topic},
		{"properties.bootstrap.servers", strings.Join(at.Brokers, ",")},
		{"properties.security.protocol", when(at.secured(), at.Protocol)},
		{"key.format", "raw"},
		{"key.fields", when(!upsert, "$key")},
		{"value.format", "avro-confluent"},
		{"value.fields-include", "EXCEPT_KEY"},
		{"value.avro-confluent.url", at.Registry},
	}, own...) {
		if o.value != "" {
			options = append(options, o.String())
		}
	}
	fmt.Fprintf(b, "\nCREATE TEMPORARY TABLE %s (\n  %s\n) WITH (\n  %s\n);\n", e.table(role), strings.Join(columns, ",\n  "), strings.Join(options, ",\n  "))
}

func (e *exporter) writeInsert(b *strings.Builder, s statement) {
	columns := []string{keyColumn, timestampColumn, headersColumn}
	for i, f := range e.section.To.Model().Struct.Fields {
		name := sql.Identifier(f.Name)
		columns = append(columns, when(s.columns[i].sql != name, s.columns[i].sql+" AS ")+name)
	}
	fmt.Fprintf(b, "\nINSERT INTO %s\nSELECT\n  %s\nFROM %s", e.table("target"), strings.Join(columns, ",\n  "), e.table("source"))
	if cases := e.cases(s); cases != nil {
		b.WriteString("\n" + sql.Comment("'1' copies a record and '0' leaves it out. A message is no number, so it fails the job."))
		fmt.Fprintf(b, "WHERE 1 = CAST(CASE\n  %s\n  ELSE '1'\nEND AS INT)", strings.Join(cases, "\n  "))
	}
	b.WriteString(";\n")
}

// cases puts filters and guards into one CASE, the one form whose order of evaluation Flink keeps.
// A record that is left out must not meet the guards of its fields.
func (e *exporter) cases(s statement) []string {
	var cases []string
	seen := map[string]bool{}
	add := func(condition, result string) {
		if !seen[condition] {
			seen[condition], cases = true, append(cases, "WHEN "+condition+" THEN "+result)
		}
	}
	fail := func(guards []guard) {
		for _, g := range guards {
			add(g.when, quote(g.message)+" || "+placeColumn)
		}
	}
	if since := e.plan.File.Source.Since; !since.IsZero() {
		add(timestampColumn+" < "+instant(since), "'0'")
	}
	if until := e.plan.File.Source.Until; !until.IsZero() {
		add(timestampColumn+" >= "+instant(until), "'0'")
	}
	for _, filter := range s.filters {
		fail(filter.guards)
		add("NOT "+filter.sql, "'0'")
	}
	fail(s.guards)
	return cases
}

// instant rounds up to the milliseconds that records have, which keeps the meaning of both bounds.
func instant(t time.Time) string {
	return fmt.Sprintf("TO_TIMESTAMP_LTZ(%d, 3)", t.Add(time.Millisecond-1).UnixMilli())
}
