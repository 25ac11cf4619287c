// Package integration tests the features that use SQL: closing and archiving, backup and restore, rebuilding,
// flushing and copying. The tests call the library's public API on real stores and databases, with a fake clock and
// injected crashes and outages.
package integration
