//go:build e2e

package e2e

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/localdebezium"
)

// captured is a database whose changes Debezium has written to Kafka.
type captured struct {
	*localdebezium.Postgres
	prefix string
}

func (c captured) topic(table string) string { return c.prefix + ".public." + table }

func (c captured) query(t *testing.T, sql string) string {
	t.Helper()
	rows, err := c.Query(t.Context(), sql)
	must(t, err)
	return rows
}

func captureChanges(e *env) captured {
	t := e.t
	db, err := localdebezium.StartPostgres(t.Context())
	must(t, err)
	t.Cleanup(db.Close)
	c := captured{db, e.name("shop")}
	runFile := func(name string) {
		sql, err := os.ReadFile(filepath.Join("testdata", "debezium", name))
		must(t, err)
		c.query(t, string(sql))
	}
	runFile("before.sql")
	stop, err := db.Capture(t.Context(), e.brokers, c.prefix)
	must(t, err)
	defer stop()
	runFile("changes.sql")
	for table, records := range map[string]int{"orders": 121, "documents": 15} {
		eventually(t, "all changes of "+table+" are captured", func() bool {
			topics, err := e.Admin.ListTopics(t.Context())
			return err == nil && topics.Has(c.topic(table)) && len(e.ReadCommitted(c.topic(table))) >= records
		})
	}
	return c
}

// draftFlattened drafts a plan, and agrees to each of its questions. It returns the file and the questions.
func (e *env) draftFlattened(source, target string) (file string, questions []string) {
	e.t.Helper()
	file = target + ".yaml"
	drafting := e.run(3, "plan", "--source", source, "--target", target, "--flatten", "--to-format", "avro", "--out", file)
	text, err := os.ReadFile(filepath.Join(e.dir, file))
	must(e.t, err)
	e.t.Logf("%s\n%s", drafting, text)
	e.write(file, reviewLine.ReplaceAllString(string(text), ""))
	return file, reviewLine.FindAllString(string(text), -1)
}

func TestDebezium(t *testing.T) {
	if os.Getenv("MIGRATE_E2E_DEBEZIUM") == "" {
		t.Skip("it needs PostgreSQL, and is part of the slow stage: set MIGRATE_E2E_DEBEZIUM=1")
	}
	e := sharedEnv(t)
	db := captureChanges(e)

	t.Run("the last values of the flattened topic are the table's rows", func(t *testing.T) {
		e := e.fork(t)
		target := e.name("orders")
		plan, questions := e.draftFlattened(db.topic("orders"), target)
		if len(questions) != 2 {
			t.Errorf("it should ask about flattening, and about the unit of the altered column; it asks %q", questions)
		}
		e.run(0, "run", plan, "--until-caught-up")
		e.run(0, "verify", plan)

		configs, err := e.Admin.DescribeTopicConfigs(t.Context(), target)
		must(t, err)
		for _, c := range configs[0].Configs {
			if c.Key == "cleanup.policy" && c.MaybeValue() != "compact" {
				t.Errorf("the target's cleanup.policy is %s", c.MaybeValue())
			}
		}

		// PostgreSQL prints both sides, so a digit or a scale that is lost shows.
		avro := peerSchema{Type: "AVRO"}
		rows := lastRows(t, e.peerConsume(target, avro, avro))
		got := db.query(t, "SELECT copy FROM jsonb_populate_recordset(NULL::orders, $rows$"+rows+"$rows$) AS copy ORDER BY id")
		// Debezium itself drops the trailing zeros of a numeric that has no declared scale.
		want := db.query(t, "UPDATE orders SET weight = trim_scale(weight); SELECT orders FROM orders ORDER BY id")
		if got != want || strings.Count(want, "\n") < 50 {
			t.Errorf("the topic has\n%s\nand the table\n%s", got, want)
		}
	})

	t.Run("no placeholder replaces a value, and no truncate passes unseen", func(t *testing.T) {
		e := e.fork(t)
		target := e.name("documents")
		plan, _ := e.draftFlattened(db.topic("documents"), target)
		if stopped := e.run(3, "run", plan, "--until-caught-up"); !strings.Contains(stopped.String(), "after") {
			t.Errorf("the job stopped for another reason:\n%s", stopped)
		}
		text, err := os.ReadFile(filepath.Join(e.dir, plan))
		must(t, err)
		e.write(plan, strings.Replace(string(text), "on_error: fail\n", "", 1)+"on_error: dead_letter\n")
		e.run(0, "run", plan, "--until-caught-up")

		var reasons []string
		for _, letter := range e.ReadCommitted(target + ".dlq") {
			reasons = append(reasons, fmt.Sprintf("%s", letter.Headers))
		}
		all := strings.Join(reasons, "\n")
		for _, want := range []string{"after.body", "after.content", "after.scan", "after.words", "after.pages", "after.readers", "after.labels", "truncate"} {
			if !strings.Contains(all, want) {
				t.Errorf("no dead letter names %s:\n%s", want, all)
			}
		}
		if copies := len(e.ReadCommitted(target)); copies != 7 {
			t.Errorf("the target has %d records, for 7 inserts", copies)
		}
	})
}

// lastRows returns what compaction will leave of the orders, as a JSON array that PostgreSQL can read.
func lastRows(t *testing.T, records []peerRecord) string {
	last, partitions := map[string]map[string]any{}, map[string]int32{}
	for _, r := range records {
		key := string(r.Key)
		if partition, seen := partitions[key]; seen && partition != r.Partition {
			t.Errorf("the key %s is in two partitions, so it has no last value", key)
		}
		partitions[key] = r.Partition

		var row map[string]any
		decoder := json.NewDecoder(bytes.NewReader(r.Value))
		decoder.UseNumber()
		must(t, decoder.Decode(&row))
		if row == nil {
			delete(last, key)
			continue
		}
		if want := fmt.Sprintf(`{"id":%s}`, row["id"]); key != want {
			t.Errorf("the row %s has the key %s", want, key)
		}
		for column, v := range row {
			row[column] = forPostgres(t, column, v)
		}
		last[key] = row
	}
	rows, err := json.Marshal(slices.Collect(maps.Values(last)))
	must(t, err)
	return string(rows)
}

// forPostgres turns a value as the peer prints it into what jsonb_populate_recordset takes.
func forPostgres(t *testing.T, column string, v any) any {
	if text, ok := v.(string); ok && column == "details" {
		return json.RawMessage(text)
	}
	tagged, _ := v.(map[string]any)
	for tag, text := range tagged {
		if tag == "$bytes" {
			return bigDecimal(t, text.(string))
		}
		return text
	}
	return v
}

// bigDecimal reads Avro's logical type of that name, which the peer leaves as bytes: the unscaled bytes, and then the scale.
func bigDecimal(t *testing.T, inHex string) string {
	data, err := hex.DecodeString(inHex)
	must(t, err)
	size, n := binary.Varint(data)
	digits := data[n : n+int(size)]
	scale, _ := binary.Varint(data[n+int(size):])
	unscaled := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return fmt.Sprintf("%se%d", unscaled, -scale)
}
