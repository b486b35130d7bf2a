// Package e2e tests the migrate binary against real Apache Kafka, with Confluent's Python client as
// the producer and consumer. It needs Java 17, Maven and Python 3.11 or later, and fetches the rest once:
//
//	go test -tags e2e -timeout 20m ./pipeline/e2e
//
// Tests share one broker that the suite starts, and each has an in-memory registry. To use servers of your own,
// such as those of docker-compose.yml, set MIGRATE_E2E_BROKERS and MIGRATE_E2E_REGISTRY; the tests leave
// topics, groups and subjects behind there. Tests that kill or secure a broker always start their own.
// docs/contributing.md lists the variables that choose the release of Kafka, the ACLs and the binary.
package e2e
