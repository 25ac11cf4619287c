package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestMissingArchiveCopy_DoesNotBlockOtherRankings(t *testing.T) {
	env, closeProcess := newEmbeddedEnv(t, ""), new(simulatedProcess)
	db := env.openDB()
	board := ensureBoard(db, dailySpec)
	submitAll(t, board, generateSubmissions(10)...)
	env.advanceAndMaintain(day, db)
	submitAll(t, board, generateSubmissions(10)...)
	env.advanceClock(time.Hour)
	closeProcess.setHook("read revision", func() { closeProcess.crashAtWrite = closeProcess.writeCount.Load() + 2 })
	requireAPIError(t, env.openDBInProcess(closeProcess).Maintain(ctx), laurel.ErrUnavailable, "crashed")
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")
	env.advanceAndMaintain(day, db)
	env.advanceAndMaintain(time.Hour, db)
	require.Equal(t, 1, strings.Count(env.logs.String(), "SQL has lost its copy"))
	require.False(t, env.isInStore("2026-03-03", ""))
	require.Len(t, env.queryArchivedMembers("2026-03-03"), 10)
}

func TestMissingArchiveCopy_DoesNotBlockBanEraseOrArchive(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1), newSubmission("bob", 2), newSubmission("cy", 3), newSubmission("dee", 4))
	require.NoError(t, env.board.Ban(ctx, "dee"))
	env.advanceAndMaintain(day, env.db)
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")

	requireAPIError(t, testutil.ErrorOf(env.board.Submit(ctx, newBackfill("ann", 1))), laurel.ErrUnavailable, "archive")
	require.NoError(t, env.board.Unban(ctx, "dee"))
	require.NoError(t, env.board.Ban(ctx, "bob"))
	require.NoError(t, env.db.Erase(ctx, "cy"))
	submitAll(t, env.board, newSubmission("dee", 1))
	env.advanceAndMaintain(day, env.db)
	require.Equal(t, "dee 5, ann 1", env.readScores("all"))
	require.Len(t, env.queryArchivedMembers("2026-03-03"), 1)
}

func TestRepeatedUnban_UpdatesRecoveredArchiveCopy(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1), newSubmission("dee", 4))
	require.NoError(t, env.board.Ban(ctx, "dee"))
	env.advanceAndMaintain(day, env.db)
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")
	require.NoError(t, env.board.Unban(ctx, "dee"))
	require.True(t, env.hasLogged("lift the ban again"))
	env.querySQL("UPDATE laurel_copies SET state = 'current'")
	require.NoError(t, env.board.Unban(ctx, "dee"))
	require.Equal(t, "dee 4, ann 1", env.readScores(monday))
}

func TestImport_SkipsRowForMissingArchiveCopy(t *testing.T) {
	env := newOutageEnv(t, dayAndAllSpec)
	submitAll(t, env.board, newSubmission("ann", 1))
	env.advanceAndMaintain(day, env.db)
	env.querySQL("UPDATE laurel_copies SET state = 'dead'")
	file := newImportForBob(env.now(), startTime, env.now())
	file.SkipBad = true
	require.Equal(t, 2, testutil.Must(env.db.Import(ctx, "b", file)).Applied)
	require.Equal(t, "bob 50, ann 1", env.readScores("all"))
}
