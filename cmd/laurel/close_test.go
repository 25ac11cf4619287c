//go:build unix

package main

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestClose_KeepsRankingsReadableAndCopyable(t *testing.T) {
	forEachConnectionMode(t, func(t *testing.T, s *testCLI, _ *sql.DB, _ string) {
		s.mustRun("board create cup --period month --keep 0s")
		s.mustRun("submit cup ada 1 --backfill --time 2026-02-02")
		s.mustRun("submit cup ada 2 --backfill" + timeArgument)
		s.mustRun("submit cup bob 3 --backfill" + timeArgument)
		s.mustRun("close cup --period 2026-03")
		const history = "PERIOD   RANK  OF  SCORE  STATE\n2026-03     2   2      2  closed\n2026-02     1   1      1  closed\n"
		s.requireOutput("history cup ada --period 2026-04", history)
		s.requireExit(exitSuccess, "no entry", "history cup kit")

		s.mustRun("board create match --overall=false")
		s.mustRun("submit match ada 1 --scope season5")
		s.requireOutput("close match --scope season5", "Closed scope \"season5\" of match: 1 ranking, archived.\n")
		s.requireExit(exitFailure, "closed", "submit match ada 2 --scope season5")
		s.requireScores("match --scope season5", "ada=1")

		s.requireOutput("copy cup golf --order asc", "Copied cup to golf: 3 entries in 2 rankings.\n")
		s.requireScores("golf --period 2026-03", "ada=2 bob=3")
		s.requireExit(exitFailure, "exists already", "copy cup golf")
		s.requireExit(exitFailure, "board create", "copy none other")
		s.mustRun("copy --all --shards 4")
		s.requireOutput("history cup ada --period 2026-04", history)
		requireRows(t, s.mustRun("board show match").stdout, "shards 4")
		s.requireExit(exitFailure, `lose the rankings of period "month"`, "copy cup --period week")
		s.requireOutput("copy cup --period week --force", "Copied cup: 0 entries in 0 rankings.\n")
	})
}

func TestExternalArchive_DisablesDefaultArchive(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	external := s.withEnv("LAUREL_SQL=" + sqltest.NewDatabaseURL(t, sqltest.SQLite))
	external.mustRun("board create cup --keep 0s")
	external.mustRun("submit cup ada 1 --scope final")
	external.mustRun("close cup --scope final")
	external.requireScores("cup --scope final", "ada=1")
	s.requireExit(exitFailure, "--sql", "top cup --scope final")
	require.False(t, fsutil.Exists(filepath.Join(s.dataDirectory, connect.ArchiveFile)), "a second archive was created")
	withoutSQL := newTestCLI(t).withEnv("LAUREL_SQL=none")
	withoutSQL.mustRun("board create cup")
	withoutSQL.requireExit(exitFailure, "needs a destination", "flush cup")
}
