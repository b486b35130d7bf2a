// Package transform plans and applies the change from one schema to another. It is pure:
// it reads files, and never the network.
//
//	schemas ─► type model ─► planner ─► plan file ─► mapping, for each writer schema ─► program
//
// LoadPlan reads and checks a plan. Plan.Compile ties it to a registry's ids, and a Runner
// of the result puts records through it.
package transform
