// Package fuzz fuzzes the root package's parsers. It is a separate package because fuzzing recompiles everything
// that a package's tests import, and the root package's tests import every SQL driver.
package fuzz
