// Package flinksql runs exported plans on real Apache Flink and real Kafka, and compares the records with those
// of migrate run. It needs a JDK 17 and Maven, which fetches the rest once:
//
//	go test -tags e2e,peers -timeout 20m ./pipeline/e2e/flinksql
package flinksql
