package plan_test

import (
	"testing"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func TestAGuessedReferenceKeepsTheHashAndStopsTheRun(t *testing.T) {
	const order = `{"type":"object","properties":{"to":{"$ref":"https://example.com/addr.json"}}}`
	const address = `{"type":"object","properties":{"city":{"type":"string"}}}`
	load := func(file string) *plan.Plan {
		return plantest.Plan{Files: map[string]string{"o.json": order, file: address}}.LoadValue("  {from: [o.json], to: o.json}")
	}
	guessed, pinned := load("addr.json"), load("o.json.refs/https%3A%2F%2Fexample.com%2Faddr.json")
	if !guessed.Valid() || guessed.Ready() || guessed.Findings[0].Rule != "guessed-reference" {
		t.Errorf("with a file of a like name: %v", guessed.Findings)
	}
	if !pinned.Ready() || pinned.Hash() != guessed.Hash() {
		t.Errorf("with the file pinned: %v, and the hash %s for %s", pinned.Findings, pinned.Hash(), guessed.Hash())
	}
}

// Confluent's serializers name a JSON Schema's subject by its title alone.
func TestTheSubjectOfAJSONSchemaIsItsTitle(t *testing.T) {
	const text = "version: 1\nname: test\nsource: {topic: old}\ntarget: {topic: new, subject_strategy: record}\nvalue: {from: [o.json], to: o.json}\n"
	const order = `{"title":"com.shop.Order","$ref":"#/definitions/Body","definitions":{"Body":{"type":"object","properties":{"n":{"type":"string"}}}}}`
	p := plan.Load("plan.yaml", []byte(text), schema.Files{Overlay: map[string]string{"o.json": order}})
	if got := p.Subject(p.Values[0]); got != "com.shop.Order" {
		t.Errorf("got the subject %s", got)
	}
	// Stored jobs have this hash, from when the subject was Body.
	if got := p.Hash(); got != "3158e66f05d6d4c1" {
		t.Errorf("got the hash %s", got)
	}
}

func TestAFileOfTwoNamesKeepsTheStoredHash(t *testing.T) {
	p := plantest.Plan{Files: map[string]string{
		"o.json":     `{"type":"object","properties":{"a":{"$ref":"sub/a.json"},"b":{"$ref":"sub/b.json"}}}`,
		"sub/a.json": `{"type":"object","properties":{"b":{"$ref":"b.json"}}}`,
		"sub/b.json": `{"type":"string"}`,
	}}.LoadValue("  {from: [o.json], to: o.json}")
	if !p.Ready() || p.Hash() != "ca8503209a704f2c" {
		t.Errorf("got the hash %s, and %v", p.Hash(), p.Findings)
	}
}
