// Package compat tests that data stored by earlier releases still opens: an embedded store's data directory,
// and Redis with PostgreSQL or MariaDB.
//
// Each directory under testdata holds the fixtures of one format version and is never edited. To add fixtures for
// the current format, install pg_dump and mariadb-dump and run:
//
//	go test ./test/compat -run WritesFixtures -write v2
package compat
