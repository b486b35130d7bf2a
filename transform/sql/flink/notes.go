package flink

import (
	"fmt"
	"strings"
)

// notes are the lines of the opening comment: what the job needs, and the differences that no guard covers.
func (e *exporter) notes() []string {
	file := e.plan.File
	var notes []string
	note := func(applies bool, lines ...string) {
		if applies {
			notes = append(notes, lines...)
		}
	}
	note(true, fmt.Sprintf("%s to %s, from the plan %s. For Apache Flink 2.2, with", file.Source.Topic, file.Target.Topic, file.Name),
		"flink-sql-connector-kafka and flink-sql-avro-confluent-registry. To write an enum, the latter must be 2.3 or later.",
		"Create the target topic first, and give Flink durable checkpoint storage: a job that starts without its",
		"checkpoint copies everything again, and one that is down for over 15 minutes can lose its last transaction.",
		"No credentials are printed. Add those of the brokers and the registry to both tables.",
		"",
		"Where this job differs from migrate run:",
		"- Flink hashes each key again (murmur2), and spreads records that have none. A record can change its partition.")
	note(file.Target.Partitioner != "" && file.Target.Partitioner != "murmur2", "- The plan's partitioner, "+file.Target.Partitioner+", is not used.")
	note(!e.options.Compacted, "- Tombstones are dropped unseen. For a compacted topic, export with --compacted.")
	note(e.options.Compacted,
		"- Flink keeps each key's last record in its state. It may write a tombstone only for a key that it has",
		"  copied, with the timestamp and headers of that copy. Order is kept for each key only.")
	note(true, "- Headers lose their order, those that are null, and all but the last of a repeated name. There is no",
		"  migrate.source header, so migrate verify and migrate cutover cannot be used.",
		"- Records of any schema that Avro can resolve are read as if they were of "+e.sourceNames()+":",
		"  a new field is dropped unseen, and a new decimal scale or time unit is misread.",
		"- Stored values are not validated: a decimal beyond its precision is read as null, and broken UTF-8 is replaced.")
	note(file.DeadLetter, "- There are no dead letters. A record that does not fit fails the job, whatever on_error says.")
	return notes
}

func (e *exporter) sourceNames() string {
	var names []string
	for _, source := range e.section.From {
		names = append(names, source.Name)
	}
	return strings.Join(names, " or ")
}
