package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// What a tally counts.
const (
	commits   = iota
	unplanned // a schema did not load, or the draft is invalid
	renames   // labels, as are symbols and conversions
	renamesFound
	symbols
	symbolsFound
	conversions
	converted
	flagged
	flaggedAccepted
	right // proposals, as are wrong and doubtful
	wrong
	doubtful
	wrongPlans
	silent // wrong plans with no review line
	silentAccepted
	counters
)

type tally [counters]int

func (t tally) plus(other tally) tally {
	for i, n := range other {
		t[i] += n
	}
	return t
}

func share(part, whole int) string {
	if whole == 0 {
		return "0 of 0"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(whole))
}

func count(counter int) func(tally) string {
	return func(t tally) string { return strconv.Itoa(t[counter]) }
}

var rows = []struct {
	title string
	cell  func(tally) string
}{
	{"Changes", count(commits)},
	{"Not planned, and counted as misses", count(unplanned)},
	{"Renames and moves found", func(t tally) string { return share(t[renamesFound], t[renames]) }},
	{"Symbols found", func(t tally) string { return share(t[symbolsFound], t[symbols]) }},
	{"Proposals right", func(t tally) string { return share(t[right], t[right]+t[wrong]) }},
	{"The same, with doubtful pairs as wrong", func(t tally) string { return share(t[right], t[right]+t[wrong]+t[doubtful]) }},
	{"Conversions drafted", func(t tally) string { return share(t[converted], t[conversions]) }},
	{"Conversions drafted or flagged", func(t tally) string { return share(t[converted]+t[flagged], t[conversions]) }},
	{"The same, after `--accept`", func(t tally) string { return share(t[converted]+t[flaggedAccepted], t[conversions]) }},
	{"Plans wrong or incomplete", count(wrongPlans)},
	{"Of those, with no review line", count(silent)},
	{"The same, after `--accept`", count(silentAccepted)},
}

// printTable writes Markdown, with a column for each format.
func printTable(out io.Writer, scores map[string]tally) error {
	columns := []string{"Avro", "Protobuf", "JSON Schema"}
	lines := []string{"| | " + strings.Join(columns, " | ") + " | All |", "|---|---|---|---|---|"}
	for _, row := range rows {
		cells := []string{row.title}
		var all tally
		for _, format := range columns {
			cells = append(cells, row.cell(scores[format]))
			all = all.plus(scores[format])
		}
		cells = append(cells, row.cell(all))
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
