// Package judge tests the verdicts of migrate check against the libraries of Apache Avro and
// Apache Iceberg, on generated pairs of schemas. Its tests have the build tag e2e, and need Java and Maven.
package judge
