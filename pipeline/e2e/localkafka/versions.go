package localkafka

import (
	"cmp"
	"fmt"
	"os"
)

// Version is a release of Apache Kafka.
type Version string

// The releases that can be run.
const (
	// V4 has both transaction protocols, and skips the marker of a partition that has no leader.
	V4 Version = "4.3.0"
	// V3 has only the first transaction protocol.
	V3 Version = "3.9.1"
	// V2 needs ZooKeeper, and cannot describe transactions.
	V2 Version = "2.8.2"
)

// ChosenVersion returns the release that MIGRATE_E2E_KAFKA names, or else the newest.
func ChosenVersion() (Version, error) {
	named := cmp.Or(os.Getenv("MIGRATE_E2E_KAFKA"), string(V4))
	for _, v := range []Version{V4, V3, V2} {
		if named == string(v) || named == v.minor() {
			return v, nil
		}
	}
	return "", fmt.Errorf("MIGRATE_E2E_KAFKA is %q; use %s, %s or %s", named, V4.minor(), V3.minor(), V2.minor())
}

func (v Version) minor() string {
	return string(v[:len("4.3")])
}

func (v Version) needsZooKeeper() bool {
	return v == V2
}
