package avrotest

import "testing"

func TestDecodeTakesExactlyOneValue(t *testing.T) {
	oracle, err := NewOracle(`{"type":"record","name":"R","fields":[{"name":"a","type":["null","int"]},{"name":"b","type":"int"}]}`)
	if err != nil {
		t.Fatal(err)
	}
	for payload, valid := range map[string]bool{"\x00\x02": true, "\x00": false, "\x00\x02\x00": false, "\x04\x02": false} {
		if v, err := oracle.Decode([]byte(payload)); (err == nil) != valid {
			t.Errorf("%x: got %s, %v", payload, Dump(v), err)
		}
	}
}
