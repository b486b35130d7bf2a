//go:build e2e

package localkafka_test

import (
	"net"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

func TestKilledBrokerIsGoneAndRestartsWithItsData(t *testing.T) {
	kafka, err := localkafka.Start(t.Context(), localkafka.Options{JVM: []string{localkafka.QuickJIT}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Close)
	client := kafkatest.Dial(t, kgo.SeedBrokers(kafka.Addresses()...))
	client.CreateTopic("notes", 1)
	client.Produce(&kgo.Record{Topic: "notes", Value: []byte("kept")})

	kafka.Kill(0)
	if conn, err := net.Dial("tcp", kafka.Addresses()[0]); err == nil {
		conn.Close()
		t.Fatal("the killed broker still listens")
	}
	if err := kafka.Restart(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	if got := client.ReadCommitted("notes"); len(got) != 1 || string(got[0].Value) != "kept" {
		t.Errorf("after the restart the topic holds %v", got)
	}
}
