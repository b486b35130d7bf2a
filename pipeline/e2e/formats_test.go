//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// orderFormat has the same order in one format, before and after a change that renames itemCount,
// makes customer a number and drops coupon. Its key's id becomes a number too. Both versions refer
// to a schema of an address, and in Protobuf the order is nested in the second message of its file.
type orderFormat struct {
	registryType, extension string
	// value has places for the type of customer and for the fields that differ; key for the type of id.
	value, key                   string
	text, long                   string
	oldFields, newFields         string
	referenceName, referenceFile string
	reference                    string
	// at and number write a time and a long as the peer does.
	at, number string
}

var orderFormats = []orderFormat{
	{
		registryType: "AVRO", extension: ".avsc", text: "string", long: "long",
		value: `{"type":"record","name":"Order","namespace":"shop","fields":[
			{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}}, {"name":"customer","type":%q},
			{"name":"labels","type":{"type":"map","values":"string"}}, {"name":"ship_to","type":"shop.Address"},
			{"name":"status","type":{"type":"enum","name":"Status","symbols":["NEW","PAID"]}},
			{"name":"tags","type":{"type":"array","items":"string"}}, %s]}`,
		key:       `{"type":"record","name":"OrderKey","namespace":"shop","fields":[{"name":"id","type":%q}]}`,
		oldFields: `{"name":"itemCount","type":"int"}, {"name":"coupon","type":"string"}`, newFields: `{"name":"item_count","type":"int"}`,
		referenceName: "shop.Address", referenceFile: "shop.Address.avsc",
		reference: `{"type":"record","name":"Address","namespace":"shop","fields":[{"name":"city","type":"string"}]}`,
		at:        `{"$timestamp":"%s+00:00"}`, number: "%d",
	},
	{
		registryType: "PROTOBUF", extension: ".proto", text: "string", long: "int64",
		value: `syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto"; import "address.proto";
			message Ping {}
			message Events {
				message Refund {}
				message Order {
					enum Status { NEW = 0; PAID = 1; }
					google.protobuf.Timestamp at = 1; %s customer = 2; map<string, string> labels = 3; Address ship_to = 4;
					Status status = 5; repeated string tags = 6; %s
				}
			}`,
		key:       `syntax = "proto3"; package shop; message OrderKey { %s id = 1; }`,
		oldFields: `int32 itemCount = 7; string coupon = 8;`, newFields: `sint32 item_count = 9;`,
		referenceName: "address.proto", referenceFile: "address.proto",
		reference: `syntax = "proto3"; package shop; message Address { string city = 1; }`,
		at:        `"%sZ"`, number: `"%d"`,
	},
	{
		registryType: "JSON", extension: ".json", text: "string", long: "integer",
		value: `{"title":"Order","type":"object","additionalProperties":false,"required":["at","customer","labels","ship_to","status","tags"],"properties":{
			"at":{"type":"string","format":"date-time"}, "customer":{"type":%q},
			"labels":{"type":"object","additionalProperties":{"type":"string"}}, "ship_to":{"$ref":"address.json"},
			"status":{"enum":["NEW","PAID"]}, "tags":{"type":"array","items":{"type":"string"}}, %s}}`,
		key:       `{"title":"OrderKey","type":"object","required":["id"],"properties":{"id":{"type":%q}}}`,
		oldFields: `"itemCount":{"type":"integer"}, "coupon":{"type":"string"}`, newFields: `"item_count":{"type":"integer"}`,
		referenceName: "address.json", referenceFile: "address.json",
		reference: `{"title":"Address","type":"object","required":["city"],"properties":{"city":{"type":"string"}}}`,
		at:        `"%sZ"`, number: "%d",
	},
}

func (e *env) orderSchemas(f orderFormat, idType, fields string, inHeader bool) (key, value peerSchema) {
	key = peerSchema{Type: f.registryType, Text: fmt.Sprintf(f.key, idType), Message: "shop.OrderKey", InHeader: inHeader}
	value = peerSchema{
		Type: f.registryType, Text: fmt.Sprintf(f.value, idType, fields), Message: "shop.Events.Order", InHeader: inHeader,
		References: map[string]string{f.referenceName: f.reference},
	}
	if f.registryType == "JSON" && !e.takesJSONReferences() {
		value.Text = strings.Replace(value.Text, `{"$ref":"address.json"}`, f.reference, 1)
		value.References = nil
	}
	return key, value
}

// record is order number n, before or after the change. Every fourth is a tombstone.
func (f orderFormat) record(n int, changed bool) peerRecord {
	id, coupon, count := fmt.Sprintf(`"%d"`, 1<<53+n), `"coupon":"SPRING",`, "itemCount"
	if changed {
		id, coupon, count = fmt.Sprintf(f.number, 1<<53+n), "", "item_count"
	}
	r := peerRecord{Timestamp: time.Now().UnixMilli(), Key: fmt.Appendf(nil, `{"id":%s}`, id), Value: json.RawMessage("null")}
	if n%4 != 3 {
		r.Value = fmt.Appendf(nil, `{"at":%s,%s"customer":%s,%q:%d,"labels":{"channel":"web"},"ship_to":{"city":"K\u00f6ln"},"status":"PAID","tags":["a",""]}`,
			fmt.Sprintf(f.at, fmt.Sprintf("2024-02-29T23:30:%02d.123456", n)), coupon, id, count, -1-n)
	}
	return r
}

// Confluent's Python client registers and writes the source, half of it with the schema's GUID in
// a header if the registry has GUIDs, and reads the target. The plan is the one that migrate drafts from the registry.
func TestEveryPairOfFormats(t *testing.T) {
	const count = 8
	for _, from := range orderFormats {
		t.Run("from "+from.registryType, func(t *testing.T) {
			e := sharedEnv(t)
			source := e.name("orders")
			e.CreateTopic(source, 1)
			for half, inHeader := range []bool{false, e.givesGUIDs()} {
				var records []peerRecord
				for n := range count / 2 {
					records = append(records, from.record(half*count/2+n, false))
				}
				key, value := e.orderSchemas(from, from.text, from.oldFields, inHeader)
				e.peerProduce(source, key, value, records)
			}
			for _, to := range orderFormats {
				t.Run("to "+to.registryType, func(t *testing.T) {
					e := *e
					e.t = t
					got := e.migrateOrders(source, to)
					if len(got) != count {
						t.Fatalf("the target has %d records, want %d", len(got), count)
					}
					for n, r := range got {
						if want := to.record(n, true); string(r.Key) != string(want.Key) || string(r.Value) != string(want.Value) {
							t.Errorf("record %d is %s %s\nwant %s %s", n, r.Key, r.Value, want.Key, want.Value)
						}
						if slices.ContainsFunc(r.Headers, func(h peerHeader) bool { return strings.HasSuffix(h.Key, "_schema_id") }) {
							t.Errorf("record %d still names a source schema in its headers: %v", n, r.Headers)
						}
					}
				})
			}
		})
	}
}

var reviewLine = regexp.MustCompile(`(?m)^ *review: .*\n`)

// migrateOrders plans, reviews, runs and verifies a migration to a format, and returns the target's records.
func (e *env) migrateOrders(source string, to orderFormat) []peerRecord {
	e.t.Helper()
	target := e.name("orders-" + strings.ToLower(to.registryType))
	key, value := e.orderSchemas(to, to.long, to.newFields, false)
	e.write(to.referenceFile, to.reference)
	message := map[string]string{"PROTOBUF": "#Events.Order"}[to.registryType]
	plan := target + ".yaml"
	e.run(3, "plan", "--source", source, "--target", target, "--out", plan,
		"--new", e.write("order"+to.extension, value.Text)+message, "--new-key", e.write("key"+to.extension, key.Text))
	drafted, err := os.ReadFile(filepath.Join(e.dir, plan))
	must(e.t, err)
	e.write(plan, reviewLine.ReplaceAllString(string(drafted), ""))
	e.run(0, "run", plan, "--until-caught-up")
	e.run(0, "verify", plan)
	return e.peerConsume(target, key, value)
}
