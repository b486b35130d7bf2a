// Package iceberg tests the SQL that `migrate sql --dialect iceberg` prints. Its golden files need only Go.
// With the tags e2e and peers, it also runs that SQL on Spark, which needs a JDK 17 or later and Maven:
//
//	go test -tags e2e,peers -timeout 30m ./pipeline/e2e/iceberg
package iceberg
