// Package model checks the rules of docs/delivery.md with the model checker Spin: they hold in
// every interleaving within small bounds, and fail when any one guard is taken out. Its tests have
// the build tag e2e, and need spin and gcc.
package model
