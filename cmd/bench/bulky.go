package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/hamba/avro/v2"
)

// note is a record of one text. Its target has the text so many times over.
func note(size, times int) workload {
	const schema = `{"type":"record","name":"Note","fields":[{"name":"text","type":"string"}]}`
	text := strings.Repeat("0123456789", size/10)
	w := workload{source: schema, target: schema, zstd: true, write: func(w *avro.Writer, _ int) { w.WriteString(text) }}
	if times > 1 {
		w.steps = fmt.Sprintf("- set: text\n  expr: repeat(text, %d)\n", times)
	}
	return w
}

// bulkySuite shows that memory follows neither what a fetch decompresses to, nor what a plan makes of it.
func bulkySuite(ctx context.Context, r *rig) error {
	for _, input := range []struct {
		about    string
		workload workload
		records  int
	}{
		{"Records of 100 KB, compressed with zstd", note(100_000, 1), 8000},
		{"Records of 100 bytes that the plan expands to 900 KB", note(100, 9000), 1500},
	} {
		var results []series
		for _, records := range []int{input.records, 10 * input.records} {
			measured, err := r.planRunVerify(ctx, input.workload, records)
			if err != nil {
				return err
			}
			results = append(results, measured...)
		}
		printSeries(input.about+", one run each", results)
	}
	return nil
}

func (r *rig) planRunVerify(ctx context.Context, w workload, records int) (results []series, err error) {
	s, err := r.fill(ctx, w, records, partitions)
	if err != nil {
		return nil, err
	}
	defer r.deleteTopic(ctx, s.topic)
	target, err := r.newTopic(ctx, partitions)
	if err != nil {
		return nil, err
	}
	defer r.deleteTopic(ctx, target)
	plan, err := w.writePlan(r.dir, s.topic, target)
	if err != nil {
		return nil, err
	}
	for _, command := range [][]string{{"plan", plan, "--sample", "all"}, {"run", plan, "--until-caught-up"}, {"verify", plan}} {
		measured, err := r.migrate(ctx, r.broker, command...)
		if err != nil {
			return nil, err
		}
		measured.records = records
		results = append(results, series{fmt.Sprintf("%s, %d", command[0], records), []sample{measured}})
	}
	return results, nil
}
