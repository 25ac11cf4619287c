//go:build unix

package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

const sourceQuery = "SELECT board, customer AS member, SUM(points) AS score FROM orders GROUP BY board, customer"

// newSourceDatabase returns a user's database, and the environment variables that configure it as the source.
func newSourceDatabase(t *testing.T) (sourceDB *sql.DB, source []string) {
	url := sqltest.NewDatabaseURL(t, sqltest.SQLite)
	sourceDB = sqltest.OpenDB(t, url)
	execSQL(t, sourceDB, "CREATE TABLE orders (board TEXT, customer TEXT, points)")
	execSQL(t, sourceDB, "INSERT INTO orders VALUES ('points', 'ada', 5), ('points', 'ada', 7), ('points', 'bob', 9), ('points', 'Bob', 3)")
	return sourceDB, []string{"LAUREL_SOURCE=" + url, "LAUREL_QUERY=" + sourceQuery}
}

func execSQL(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

// queryStandings returns a board's flushed members in rank order, or the error text if the table does not exist
// yet.
func queryStandings(t *testing.T, db *sql.DB, board string) string {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), "SELECT member FROM laurel_standings WHERE board = '"+board+"' ORDER BY position")
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	var members []string
	for rows.Next() {
		members = append(members, "")
		require.NoError(t, rows.Scan(&members[len(members)-1]))
	}
	require.NoError(t, rows.Err())
	return strings.Join(members, " ")
}

func newRedisCLI(t *testing.T) (s *testCLI, redis *redistest.Server, sqlURL string) {
	redis, sqlURL = redistest.StartSingle(t), sqltest.NewDatabaseURL(t, sqltest.Postgres)
	return newTestCLI(t).withEnv("LAUREL_STORE="+redis.URL(), "LAUREL_SQL="+sqlURL, "LAUREL_ADMIN_KEY="+testAdminKey), redis, sqlURL
}

func newServedCLI(t *testing.T) (s *testCLI, server *childProcess, url string) {
	t.Parallel()
	s = newTestCLI(t)
	server, url = s.withEnv("LAUREL_ADMIN_KEY=" + testAdminKey).startServer()
	s.mustRun("board create points --op add")
	return s, server, url
}

// forEachConnectionMode runs test once for each way in which a command connects to a store, with a source database
// configured.
func forEachConnectionMode(t *testing.T, test func(t *testing.T, s *testCLI, sourceDB *sql.DB, sqlURL string)) {
	t.Parallel()
	for _, mode := range []string{"embedded", "local endpoint", "remote", "redis"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			sourceDB, source := newSourceDatabase(t)
			s := newTestCLI(t)
			sqlURL := "sqlite:" + filepath.Join(s.dataDirectory, connect.ArchiveFile)
			switch mode {
			case "local endpoint":
				s.startServer()
			case "remote":
				_, url := s.withEnv(source...).withEnv("LAUREL_ADMIN_KEY=" + testAdminKey).startServer()
				s, source = s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+testAdminKey), nil
			case "redis":
				s, _, sqlURL = newRedisCLI(t)
			}
			test(t, s.withEnv(source...), sourceDB, sqlURL)
		})
	}
}

// createArchivedScope creates the board "cup" with an open overall ranking and a closed scope.
func (s *testCLI) createArchivedScope() {
	s.t.Helper()
	s.mustRun("board create cup --keep 0s")
	for _, member := range []string{"bob", "🦊", "Bob"} {
		s.mustRun("submit cup " + member + " 1 --scope final")
	}
	s.mustRun("close cup --scope final")
}

func (s *testCLI) requireArchivedScope() {
	s.t.Helper()
	s.requireScores("cup", "bob=1 🦊=1 Bob=1")
	s.requireScores("cup --scope final", "bob=1 🦊=1 Bob=1")
}

func readPrivateFile(t *testing.T, path string) string {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm(), path)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.TrimSpace(string(text))
}
