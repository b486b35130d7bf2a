package state

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// The files have each kind of entry with each of its fields, as released versions store them. Never edit them.
// That a worker goes on from such entries is tested with the commands.
func TestReleasedEntriesAreReadInFull(t *testing.T) {
	readInFull(t, "entries.txt", map[string]Entry{
		"job": &Job{}, "partition/2": &Partition{}, "worker/a": &Claim{}, "finish": &Finish{}, "letter/1/2/118": &Resolution{},
	})
	readInFull(t, "entries_2.txt", map[string]Entry{
		"job": &Job{}, "partition/2": &Partition{}, "lane/lane.2": &Lane{}, "target/1": &Watch{}, "partner": &Partner{}, "pause": &Pause{},
		"letter/1/2/118": &Resolution{},
	})
}

func readInFull(t *testing.T, file string, unread map[string]Entry) {
	t.Helper()
	text, err := os.ReadFile("testdata/released/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, " ")
		entry := unread[key]
		delete(unread, key)
		if err := decode("job", key, []byte(value), entry); err != nil {
			t.Fatal(err)
		}
		if entry.key() != key {
			t.Errorf("%s is now written as %s", key, entry.key())
		}
		strict := json.NewDecoder(strings.NewReader(value))
		strict.DisallowUnknownFields()
		if err := strict.Decode(&envelope[Entry]{Data: entry}); err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
	if len(unread) > 0 {
		t.Errorf("the file lacks %v", unread)
	}
}
