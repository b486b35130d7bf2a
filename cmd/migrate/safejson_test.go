package main

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/spf13/pflag"
)

func TestJSONOutputEscapesWhatATerminalWouldActOn(t *testing.T) {
	const text = "é\x1b\x7f\u009b\u061c\u200f\u202e\u2066\u2028\U000e0041\n😀"
	const want = `"é\u001b\u007f\u009b\u061c\u200f\u202e\u2066\u2028\udb40\udc41\n😀"`
	var report, log bytes.Buffer
	if err := (reportFormat{newChoice("json", "json")}).print(&report, map[string]string{slog.MessageKey: text}, nil); err != nil {
		t.Fatal(err)
	}
	var flags logFlags
	flags.register(pflag.NewFlagSet("", pflag.ContinueOnError))
	flags.format.value = "json"
	flags.logger(&log).Info(text)
	for _, out := range [][]byte{report.Bytes(), log.Bytes()} {
		var read map[string]string
		if err := json.Unmarshal(out, &read); err != nil || read[slog.MessageKey] != text || !bytes.Contains(out, []byte(want)) {
			t.Errorf("got %q, %v", out, err)
		}
	}
}
