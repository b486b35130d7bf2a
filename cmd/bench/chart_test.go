package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestChartLeadsWithCPU(t *testing.T) {
	path := filepath.Join(t.TempDir(), "race.svg")
	run := sample{records: 4e6, cpu: 8 * time.Second, wall: 5 * time.Second, peakMiB: 150}
	if err := writeChart(path, []series{{migrateName, []sample{run}}}); err != nil {
		t.Fatal(err)
	}
	svg, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &chart); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(chart.Text, "|"); !strings.HasPrefix(got, "1,000 records a CPU-second (more is better)|migrate run|500|") {
		t.Errorf("the chart reads %s", got)
	}
}
