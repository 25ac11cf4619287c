// Package soak tests all features together on real servers under fault injection. A run has four steps:
//
//  1. Start Laurel subprocesses on the embedded store or on Redis, with PostgreSQL and a fast simulated clock.
//  2. Run concurrent workers, each of which checks the reads of its own members against a reference model.
//  3. Concurrently kill servers, fail over Redis, drop replies and disconnect SQL.
//  4. Stop the workers, and compare the events, the archive, the live pages, the store and a store restored from
//     the backup with the model.
//
// go test runs it for a few seconds. scripts/soak runs it long enough to detect memory and goroutine leaks.
//
// The -seed flag determines the operations and the faults, but not their interleaving.
package soak
