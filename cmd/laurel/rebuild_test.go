//go:build unix

package main

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

// requireReportRow runs a command, and requires that it exits with status, writes message to standard error and
// prints row.
func (s *testCLI) requireReportRow(status int, message, line, row string) {
	s.t.Helper()
	actual := s.run(line)
	require.Equal(s.t, status, actual.status, "laurel %s: %+v", line, actual)
	require.Contains(s.t, actual.stderr, message, "laurel %s", line)
	requireRows(s.t, actual.stdout, row)
}

func TestRebuildVerifyRefreshAndFlush_ReconcileWithSource(t *testing.T) {
	forEachConnectionMode(t, func(t *testing.T, s *testCLI, sourceDB *sql.DB, sqlURL string) {
		s.mustRun("board create points --op add")
		s.mustRun("submit points bob 1")
		s.requireReportRow(exitFailure, "2 added, 1 changed, 0 removed", "verify points", "points 3 1 2 1 0 0 0")
		s.requireScores("points", "bob=1")
		s.requireReportRow(exitSuccess, "", "rebuild points --workers 2 --page-size 1", "points 3 1 2 1 0 0 0")
		s.requireScores("points", "ada=12 bob=9 Bob=3")
		s.requireReportRow(exitSuccess, "", "verify points", "points 3 1 0 0 0 0 0")

		execSQL(t, sourceDB, "UPDATE orders SET points = points * 10")
		s.mustRun("refresh points Bob")
		s.requireScores("points", "Bob=30 ada=12 bob=9")
		s.requireOutput("flush points --top 2 --force", "Flushed 2 entries of points, period all.\n")
		require.Equal(t, "ada bob", queryStandings(t, sqltest.OpenDB(t, sqlURL), "points"))

		execSQL(t, sourceDB, "DELETE FROM orders WHERE customer != 'ada'")
		s.requireReportRow(exitFailure, "force", "rebuild points", "points 1 1 0 0 0 0 0")
		s.requireReportRow(exitSuccess, "", "rebuild points --force", "points 1 1 0 0 2 0 0")
		execSQL(t, sourceDB, "INSERT INTO orders VALUES ('points', 'kit', 0.5), ('points', 'eve', 1), ('missing', 'ada', 1)")
		s.requireReportRow(exitFailure, `points, member "kit"`, "rebuild points", "points 3 1 1 0 0 0 1")
		s.requireReportRow(exitFailure, "missing: ", "rebuild --all", "points 3 1 0 0 0 0 1")
		s.requireExit(exitFailure, "workers", "rebuild points --workers 65")
	})
}

func TestRequestSource_RequiresOwnerKey(t *testing.T) {
	s, _, url := newServedCLI(t)
	_, source := newSourceDatabase(t)
	s.requireExit(exitFailure, "--source", "rebuild points")
	s.withEnv(source...).withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+testAdminKey).requireExit(exitUsage, "its own source", "rebuild points")

	sourceClient, err := connect.NewSourceClient(&flags.Source{URL: strings.TrimPrefix(source[0], "LAUREL_SOURCE="), Query: sourceQuery})
	require.NoError(t, err)
	defer sourceClient.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/v1/boards/points/rebuild", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+testAdminKey)
	response, err := sourceClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusForbidden, response.StatusCode)
	s.requireScores("points", "")
}

func TestRebuild_CreatesMissingBoardsAndPrunesOrphans(t *testing.T) {
	s := newTestCLI(t)
	sourceDB, source := newSourceDatabase(t)
	s = s.withEnv(source...).withEnv("LAUREL_QUERY=SELECT 'points' AS board, customer AS member, customer AS scope, SUM(points) AS score FROM orders GROUP BY 2")
	specFile := filepath.Join(t.TempDir(), "spec.json")
	require.NoError(t, os.WriteFile(specFile, []byte(`{"op": "add"}`), 0o600))
	s.requireExit(exitUsage, "--all", "rebuild points --spec "+specFile)
	s.requireReportRow(exitSuccess, "Created board points", "rebuild --all --spec "+specFile, "points 3 3 3 0 0 0 0")

	execSQL(t, sourceDB, "DELETE FROM orders WHERE customer = 'ada'")
	s.requireReportRow(exitFailure, `scope "ada": 1 entry`, "verify points", "points 2 2 0 0 0 0 0")
	s.requireReportRow(exitSuccess, "pruned 1 ranking", "rebuild points --prune", "points 2 3 0 0 1 0 0")
	s.requireReportRow(exitSuccess, "", "verify points", "points 2 2 0 0 0 0 0")
}
