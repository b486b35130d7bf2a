package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// series is the runs of one contender.
type series struct {
	name    string
	samples []sample
}

// figure is one measure of a sample.
type figure func(sample) float64

func thousandsPerSecond(s sample) float64    { return float64(s.records) / s.wall.Seconds() / 1000 }
func cpuSeconds(s sample) float64            { return s.cpu.Seconds() }
func thousandsPerCPUSecond(s sample) float64 { return float64(s.records) / cpuSeconds(s) / 1000 }
func peakMemory(s sample) float64            { return s.peakMiB }

func (s series) sorted(f figure) []float64 {
	values := make([]float64, len(s.samples))
	for i, sample := range s.samples {
		values[i] = f(sample)
	}
	slices.Sort(values)
	return values
}

func (s series) median(f figure) float64 {
	v := s.sorted(f)
	return (v[(len(v)-1)/2] + v[len(v)/2]) / 2
}

// shows says whether every run has that figure. A slope has none where noise made the larger size seem no dearer.
func (s series) shows(f figure) bool {
	v := s.sorted(f)
	return v[0] > 0 && !math.IsInf(v[len(v)-1], 1)
}

// noFigure stands in a table for what a series does not show.
const noFigure = "too few records"

// ratio gives the median of a as a multiple of that of b.
func ratio(a, b series, f figure) string {
	if !a.shows(f) || !b.shows(f) {
		return noFigure
	}
	return fmt.Sprintf("%.2f", a.median(f)/b.median(f))
}

// spread gives the median, with the least and the greatest if there are several runs.
func (s series) spread(f figure, decimals int) string {
	if !s.shows(f) {
		return noFigure
	}
	v := s.sorted(f)
	text := fmt.Sprintf("%.*f", decimals, s.median(f))
	if len(v) > 1 {
		text += fmt.Sprintf(" (%.*f–%.*f)", decimals, v[0], decimals, v[len(v)-1])
	}
	return text
}

// printTable prints a Markdown table under a heading.
func printTable(title string, header []string, rows [][]string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
}

// printSeries prints the contenders, with their CPU for a record as a multiple of the first's.
func printSeries(title string, results []series) {
	var rows [][]string
	for _, s := range results {
		rows = append(rows, []string{
			s.name, s.spread(thousandsPerSecond, 0), s.spread(cpuSeconds, 1),
			ratio(results[0], s, thousandsPerCPUSecond), s.spread(peakMemory, 0),
		})
	}
	printTable(title, []string{"", "1,000 records a second", "CPU seconds", "CPU a record, against the first", "peak MiB"}, rows)
}
