package worker_test

import (
	"fmt"
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testjob"
)

func withRule(schema, rule string) string {
	return fmt.Sprintf(`{"schema":%q,"metadata":{"tags":{"Order.note":["PII"]}},"ruleSet":{"domainRules":[%s]}}`, schema, rule)
}

const encryptNote = `{"name":"hide","kind":"TRANSFORM","mode":"WRITEREAD","type":"ENCRYPT","tags":["PII"],"params":{"encrypt.kek.name":"k"}}`

func TestRuleThatComesWithANewSchemaIDStopsTheJob(t *testing.T) {
	f := newFixture(t, 1)
	f.plan = f.Plan(deadLetters)
	f.Fill(1, 0, 2)
	r := f.start(options{})
	f.waitForCopies(2)
	// Under another subject, only the record can tell of it.
	f.Writer.ID = uint32(f.Registry.Register("elsewhere", withRule(testjob.Old, encryptNote)))
	f.Fill(1, 2, 3)
	r.refuses("contract-rule", "partition 0 offset 2", "rule hide", "on note")
	f.wantIDs(0, 1)
}

func TestRuleThatTheTargetGainsStopsARunningJob(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 2)
	r := f.start(options{})
	f.waitForCopies(2)
	f.Registry.Register(target+"-value", withRule(testjob.New, encryptNote))
	r.refuses("encrypted-field", "rule hide", "encrypts note")
}

func TestRecordsThatAreEncryptedWholeAreNoDeadLetters(t *testing.T) {
	f := newFixture(t, 1)
	f.plan = f.Plan(deadLetters)
	f.Fill(1, 0, 1)
	r := f.start(options{})
	f.waitForCopies(1)
	const rule = `{"name":"seal","kind":"TRANSFORM","mode":"WRITEREAD","type":"ENCRYPT_PAYLOAD"}`
	sealed := f.Order(0, 1)
	sealed.Value = []byte{0, 0, 0, 0, byte(f.Registry.Register("elsewhere", fmt.Sprintf(`{"schema":%q,"ruleSet":{"encodingRules":[%s]}}`, testjob.Old, rule))), 0xff}
	f.Produce(sealed)
	r.refuses("encrypted-field", "rule seal")
}

func TestKeySchemaThatTurnsUpLaterIsRegistered(t *testing.T) {
	f := newFixture(t, 1)
	f.Fill(1, 0, 1)
	r := f.start(options{})
	f.waitForCopies(1)
	key := f.Register(source+"-key", testjob.OldKey)
	order := f.Order(0, 1)
	order.Key = key.Encode(`{"id":"a"}`)
	f.Produce(order)
	f.waitForCopies(2)
	r.stop()
	latest, err := f.Conn.Registry.Latest(t.Context(), target+"-key")
	f.Must(err)
	want(t, "the id in the target's key subject", latest.ID, key.ID)
}
