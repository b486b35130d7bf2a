package route

import (
	"testing"

	"github.com/migrate/migrate/pipeline/job/state"
)

func TestPartitionersMatchTheirClients(t *testing.T) {
	for _, c := range []struct {
		partitioner string
		key         []byte
		want        int32
	}{
		{Murmur2, []byte("foobar"), (-790332482 & 0x7fffffff) % 1000}, // the hash is from Kafka's own tests
		{Murmur2, nil, 1},
		{CRC32, []byte("123456789"), 0xcbf43926 % 1000}, // the standard check value
		{CRC32, []byte{}, 1},
		{FNV1a, []byte("foobar"), (1<<32 - 0xbf9cf968) % 1000}, // FNV's own test vector, which Sarama reads as negative and negates
		{FNV1a, nil, 1},
	} {
		if got := newPlacer(&state.Routing{Partitioner: c.partitioner, Partitions: 1000})(c.key, 1001); got != c.want {
			t.Errorf("%s of %q: got %d, want %d", c.partitioner, c.key, got, c.want)
		}
	}
}
