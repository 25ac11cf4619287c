package console_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store/redisstore"
)

func TestNewBoardPage_CreatesBoardFromEachPreset(t *testing.T) {
	env := newTestEnv(t)
	tab := env.openSignedInTab("")
	for preset, matchesPreset := range map[string]func(laurel.Spec) bool{
		"High score":       func(spec laurel.Spec) bool { return spec.Op == laurel.Best && spec.Periods[0] == "week" },
		"Fastest lap":      func(spec laurel.Spec) bool { return spec.Order == laurel.Asc && spec.Decimals == 3 },
		"Monthly points":   func(spec laurel.Spec) bool { return spec.Op == laurel.Add && spec.Periods[0] == "month" },
		"League table":     func(spec laurel.Spec) bool { return len(spec.Columns) == 3 },
		"Rating":           func(spec laurel.Spec) bool { return spec.Op == laurel.Set && len(spec.Tiers) == 3 },
		"Weekly divisions": func(spec laurel.Spec) bool { return spec.League != nil },
	} {
		name := strings.ReplaceAll(preset, " ", "-")
		tab.navigateTo("new")
		tab.clickControl(preset)
		tab.submitField("name", name)
		tab.waitForText(".empty-state", "No scores here yet")
		spec := testutil.Must(testutil.Must(env.db.Board(t.Context(), name)).Info(t.Context())).Spec
		require.True(t, matchesPreset(spec), "preset %q created spec %+v", preset, spec)
	}
	tab.navigateTo("new")
	tab.submitField("name", "Rating")
	tab.waitForText(".error-message", "already a board called Rating")
}

func TestImportPage_PreviewsWithoutWritingAndRoundTripsThroughExport(t *testing.T) {
	env := newTestEnv(t)
	tab := env.openSignedInTab("import", "422")
	tab.dropFile("spring cup.csv", "player,score\nada,9007199254740993\nkit,lots\nlee,7\n")
	tab.waitForText(".error-message", "--member")
	tab.submitField("member", "player")
	tab.waitForText(".error-message", "lots")
	tab.clickControl("Skip bad rows --skip-bad")
	tab.waitForText(".data-table", "9,007,199,254,740,993")
	require.ErrorIs(t, testutil.ErrorOf(env.db.Board(t.Context(), "spring-cup")), laurel.ErrBoardNotFound, "a preview must not create the board")
	tab.clickControl("Import 2 rows")
	tab.clickControl("See the ranking")
	tab.waitForMembers("ada", "lee")

	// Intercept the download, so that no file is written to the user's download directory.
	tab.evaluate(`(URL.createObjectURL = (blob) => { blob.text().then((text) => (window.exported = text)); return ""; }, HTMLAnchorElement.prototype.click = () => {})`)
	tab.clickControl("Export")
	tab.clickControl("Download")
	tab.waitUntil(`window.exported?.includes("ada,9007199254740993")`)
}

func TestReviewsTab_ApprovesRejectsAndBans(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{Guards: &laurel.Guards{Max: laurel.Int(100)}}, "ada", "50", "lee", "10", "kit", "500")
	tab := env.openSignedInTab("boards/points/reviews")
	tab.waitForText(".review", "500")
	tab.clickControl("Approve")
	tab.waitForText(".empty-state", "Nothing to review")
	tab.clickControl("Ranking")
	tab.waitForMembers("kit", "ada", "lee")

	env.submitScores(board, "lee", "900")
	tab.navigateTo("boards/points/reviews")
	tab.clickControl("Reject")
	tab.clickControl("Also ban them from this board, and reject their other submits")
	tab.clickControl("Reject")
	tab.waitForText(".empty-state", "Nothing to review")
	tab.clickControl("Ranking")
	tab.waitForMembers("kit", "ada")
	tab.clickControl("Bans")
	tab.clickControl("Lift the ban")
	tab.waitForText(".empty-state", "Nobody is banned")
	tab.clickControl("Ranking")
	tab.waitForMembers("kit", "ada", "lee")
}

func TestDestructiveActions_RequireConfirmation(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{}, "ada", "3", "kit", "2")
	tab := env.openSignedInTab("boards/points/member?id=ada", "404")
	for _, action := range []string{"Remove entry", "Ban", "Erase"} {
		tab.clickControl(action)
		tab.waitForText("dialog", "ada?")
		tab.clickControl("Cancel")
	}
	testutil.Must(board.Member(t.Context(), "ada"))
	tab.clickControl("Remove entry")
	tab.clickControl("Remove entry")
	tab.waitForText(".card", "No entry in All time")

	tab.clickControl("Settings")
	tab.clickControl("Close")
	tab.clickControl("Close")
	tab.waitForText(".toasts", "Closed 1 ranking")
	tab.clickControl("Delete")
	tab.submitField("confirmation", "pints")
	tab.waitForText(".error-message", "Nothing was changed")
	testutil.Must(board.Member(t.Context(), "kit"))
	tab.submitField("confirmation", "points")
	tab.waitForText(".empty-state", "No boards yet")
}

func TestRedisWithArchive_SupportsFlushAndShowsBackupHealth(t *testing.T) {
	redis := testutil.Must(redisstore.Open(t.Context(), redistest.StartSingle(t).URL()))
	env := newTestEnvWithStore(t, redis, testutil.Must(archive.Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "archive.db"))))
	env.createBoard("points", laurel.Spec{}, "ada", "3")
	tab := env.openSignedInTab("boards/points/settings")
	tab.clickControl("Flush")
	tab.clickControl("Flush")
	tab.waitForText(".toasts", "Wrote 1 entry")
	tab.clickControl("Health")
	tab.waitForText(".stat-list", "Backup lag")
	tab.waitForText(".data-table", "Primary")
}
