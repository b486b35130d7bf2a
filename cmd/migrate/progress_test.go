package main

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"
)

// testProgress returns a display whose clock moves only by the function returned.
func testProgress(columns int) (p *progress, written *strings.Builder, advance func(time.Duration)) {
	written = &strings.Builder{}
	now := time.Unix(0, 0)
	out := &console{out: written, width: func() int { return columns }}
	p = &progress{label: "copying", console: out, log: slog.New(slog.NewTextHandler(out, nil)), bar: columns > 0, now: func() time.Time { return now }, shown: now}
	return p, written, func(d time.Duration) { now = now.Add(d) }
}

func TestBarCountsItsRateFromWhereWorkResumed(t *testing.T) {
	p, _, advance := testProgress(100)
	p.update(400_000, 1_000_000, "")
	advance(5 * time.Second)
	p.update(500_000, 1_000_000, "")
	if want := "copying [==========          ] 50%  500,000 of 1,000,000  20,000/s  25s left"; p.console.status != want {
		t.Errorf("got  %q\nwant %q", p.console.status, want)
	}
	for range 11 {
		advance(time.Second)
		p.update(500_000, 1_000_000, "waiting for\nthe registry")
	}
	if want := "  0/s  waiting for the registry"; !strings.HasSuffix(p.console.status, want) {
		t.Errorf("after a stall: %q, want it to end in %q", p.console.status, want)
	}
}

func TestBarNeverWraps(t *testing.T) {
	for columns := 1; columns < 120; columns++ {
		for _, state := range []progressState{{}, {done: 1, total: 1 << 60, rate: 0.1}, {done: 5, total: 9, rate: 2, note: strings.Repeat("é", 200)}} {
			if line := state.line("copying", columns); len([]rune(line)) >= columns {
				t.Fatalf("%q does not fit %d columns", line, columns)
			}
		}
	}
}

func TestLogLinesGoAboveTheBar(t *testing.T) {
	p, written, _ := testProgress(80)
	p.console.setStatus("bar")
	fmt.Fprintln(p.console, "a log line")
	p.finish()
	if want := eraseLine + "bar" + eraseLine + "a log line\nbar" + eraseLine; written.String() != want {
		t.Errorf("got %q, want %q", written, want)
	}
}

func TestProgressIsLoggedNowAndThenOffATerminal(t *testing.T) {
	p, written, advance := testProgress(0)
	for done := range int64(25) {
		p.update(done*10, 1000, "")
		advance(time.Second)
	}
	p.finish()
	got := written.String()
	if strings.Count(got, "\n") != 2 || strings.Contains(got, "\x1b") || !strings.Contains(got, "msg=copying done=200 total=1000 per_second=10 seconds_left=80") {
		t.Errorf("logged:\n%s", got)
	}
}

func TestThousands(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1000: "1,000", -100: "-100", -123456: "-123,456", 1204331: "1,204,331"} {
		if got := thousands(n); got != want {
			t.Errorf("thousands(%d) = %q, want %q", n, got, want)
		}
	}
}
