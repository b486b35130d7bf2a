//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
)

// Confluent's Python client encrypts the source and decrypts the target, with keys that migrate never sees bare.
func TestCiphertextIsCarriedWithItsDataKey(t *testing.T) {
	const (
		avroOld = `{"type":"record","name":"Person","fields":[{"name":"ssn","type":"string","confluent:tags":["PII"]},{"name":"age","type":"string"}]}`
		avroNew = `{"type":"record","name":"Person","fields":[{"name":"tax_id","type":"string","confluent:tags":["PII"]},{"name":"age","type":"int"}]}`
		jsonNew = `{"title":"Person","type":"object","required":["tax_id","age"],
			"properties":{"tax_id":{"type":"string","confluent:tags":["PII"]},"age":{"type":"integer"}}}`
		plan = `{version: 1, name: %[2]s, source: {topic: %[1]s}, target: {topic: %[2]s},
  value: {from: [old.avsc], to: %[3]s, steps: [{rename: ssn, to: tax_id}, {cast: age}]}}`
	)
	for file, to := range map[string]peerSchema{
		"new.avsc": {Type: "AVRO", Text: avroNew, Contract: true},
		"new.json": {Type: "JSON", Text: jsonNew, Contract: true},
	} {
		t.Run(to.Type, func(t *testing.T) {
			e := sharedEnv(t)
			source, target := e.name("people"), e.name("people-v2")
			from := peerSchema{Type: "AVRO", Text: avroOld, Contract: true}
			e.registerEncrypted(source+"-value", from)
			e.registerEncrypted(target+"-value", to)
			e.write("old.avsc", avroOld)
			e.write(file, to.Text)
			planFile := e.write("plan.yaml", fmt.Sprintf(plan, source, target, file))
			e.CreateTopic(source, 1)
			e.peerProduce(source, peerSchema{}, from, []peerRecord{{Key: json.RawMessage(`"a"`), Value: json.RawMessage(`{"age":"36","ssn":"078-05-1120"}`)}})

			e.run(0, "run", planFile, "--until-caught-up")
			e.run(0, "verify", planFile)
			// The target's own producers go on with the key that it was given.
			e.peerProduce(target, peerSchema{}, to, []peerRecord{{Key: json.RawMessage(`"b"`), Value: json.RawMessage(`{"age":41,"tax_id":"078-05-1121"}`)}})

			for _, r := range e.ReadCommitted(target) {
				if bytes.Contains(r.Value, []byte("078-05")) {
					t.Errorf("offset %d is in clear", r.Offset)
				}
			}
			got := e.peerConsume(target, peerSchema{}, to)
			if len(got) != 2 || string(got[0].Value) != `{"age":36,"tax_id":"078-05-1120"}` || string(got[1].Value) != `{"age":41,"tax_id":"078-05-1121"}` {
				t.Errorf("the peer read %+v", got)
			}
		})
	}
}

func (e *env) registerEncrypted(subject string, schema peerSchema) {
	e.t.Helper()
	const body = `{"schemaType":%q,"schema":%q,"ruleSet":{"domainRules":[{"name":"hide","kind":"TRANSFORM","mode":"WRITEREAD","type":"ENCRYPT","tags":["PII"],
		"params":{"encrypt.kek.name":%q,"encrypt.kms.type":"local-kms","encrypt.kms.key.id":"master"},"onFailure":"ERROR,ERROR"}]}}`
	status, answer := e.tryRegister(subject, fmt.Sprintf(body, schema.Type, schema.Text, e.name("kek")))
	if status != http.StatusOK {
		e.t.Fatalf("registering under %s: %s", subject, answer)
	}
	stored, err := http.Get(e.registry + "/subjects/" + subject + "/versions/latest")
	must(e.t, err)
	defer stored.Body.Close()
	var version struct{ RuleSet any }
	must(e.t, json.NewDecoder(stored.Body).Decode(&version))
	if version.RuleSet == nil {
		e.t.Skip("the registry keeps no rules")
	}
}
