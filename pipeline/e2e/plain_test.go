//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestStringKeysAreMadeFromValuesAndCopiedOn(t *testing.T) {
	e := sharedEnv(t)
	source, byCustomer, wider := e.name("source"), e.name("by-customer"), e.name("wider")
	var text peerSchema // the client's StringSerializer
	order := avroSchema(`{"type":"record","name":"Order","fields":[{"name":"customer","type":"string"}]}`)
	customers := []string{`"ann"`, `"Zoë"`, `""`, `"bob"`}
	var records []peerRecord
	for i, customer := range customers {
		key := fmt.Sprintf(`"order-%d"`, i)
		if i == 0 {
			key = "null"
		}
		records = append(records, peerRecord{Key: json.RawMessage(key), Value: json.RawMessage(`{"customer":` + customer + `}`)})
	}
	e.CreateTopic(source, 1)
	e.peerProduce(source, text, order, records)
	e.schemaFile("order", order)
	e.copyTopic(source, byCustomer, "value: {from: order.avsc, to: order.avsc}\n"+
		"key: {from: plain:string, to: plain:string, steps: [{set: $, expr: $value.customer}, {drop: $}]}")
	plan := e.write("wider.yaml", fmt.Sprintf("version: 1\nname: %s\nsource: {topic: %s}\ntarget: {topic: %[1]s, partitions: 3}\n", wider, byCustomer))
	e.run(0, "run", plan, "--until-caught-up")
	e.run(0, "verify", plan)

	read := e.peerConsume(wider, text, order)
	seen := map[string]bool{}
	for _, r := range read {
		var key *string
		var value struct{ Customer string }
		must(t, json.Unmarshal(r.Key, &key))
		must(t, json.Unmarshal(r.Value, &value))
		if key == nil || *key != value.Customer {
			t.Errorf("the client reads the key %s with %s", r.Key, r.Value)
		}
		seen[value.Customer] = true
	}
	if len(read) != len(customers) || len(seen) != len(customers) {
		t.Errorf("the client reads %+v", read)
	}
}
