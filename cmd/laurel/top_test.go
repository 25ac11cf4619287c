package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
)

func TestTopAndRank_PrintAlignedTables(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create points --decimals 2")
	for _, entry := range []string{"ada 120", "小龙 99.5", "🦊 -.25", "bob -7"} {
		s.mustRun("submit points " + entry + timeArgument)
	}
	s.requireOutput("top points", `
RANK  MEMBER   SCORE  TIME
   1  ada     120.00  2026-03-02 10:00:00Z
   2  小龙     99.50  2026-03-02 10:00:00Z
   3  🦊       -0.25  2026-03-02 10:00:00Z
   4  bob      -7.00  2026-03-02 10:00:00Z
`)
	s.requireOutput("top points --reverse --min -1 --max 100 --limit 1 --me ada", `
   RANK  MEMBER   SCORE  TIME
      3  🦊       -0.25  2026-03-02 10:00:00Z
    ...
>     1  ada     120.00  2026-03-02 10:00:00Z
`)
	s.requireOutput("rank points 🦊 --neighbours 1", `
   RANK  MEMBER  SCORE  TIME
      2  小龙    99.50  2026-03-02 10:00:00Z
>     3  🦊      -0.25  2026-03-02 10:00:00Z
      4  bob     -7.00  2026-03-02 10:00:00Z
`)
	requireContainsAll(t, s.mustRun("stats points --buckets 2").stdout, "max         120.00", "2  ####")
	s.mustRun("remove points ada")
	s.requireExit(exitFailure, `"ada" has no entry`, "rank points ada")
}

func TestRankingFlags_SelectPeriodAndScope(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create daily --period day --timezone Asia/Tokyo --reset-at 04:00")
	s.requireExit(exitSuccess, "no entries yet", "top daily")
	s.requireExit(exitFailure, "closed", "submit daily ada 5 --time 2026-03-02")
	s.mustRun("submit daily ada 5 --time 2026-03-02 --scope jp --backfill")
	for _, line := range []string{"top daily", "stats daily", "top daily --period 2026-03-02 --scope pj"} {
		require.Empty(t, s.requireExit(exitSuccess, `period 2026-03-02, scope "jp": 1 entry`, line).stdout, "laurel %s", line)
	}
	s.requireExit(exitFailure, "period 2026-03-02: 1 entry", "rank daily ada")
	for _, flags := range []string{"--period 2026-03-02", "--at 2026-03-03T03:59 --scope jp", "--at 2026-03-04 --ago 2"} {
		s.requireOutput("top daily "+flags, "RANK  MEMBER  SCORE  TIME\n   1  ada         5  2026-03-01 19:00:00Z\n")
	}
	s.mustRun("remove daily ada --period 2026-03-02")
	s.requireOutput("rankings daily", "PERIOD      SCOPE  ENTRIES  STATE\n2026-03-02  jp           1  closed\n")

	// In this time zone, daylight saving time skips midnight on that date.
	s.mustRun("board create chile --period day --timezone America/Santiago")
	s.requireOutput("submit chile ada 1 --time 2025-09-07 --backfill", "applied: ada has 1, rank 1 in period 2025-09-07\n")
}

func TestTop_PaginatesBeyondRequestLimit(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	st, err := embedded.Open(s.dataDirectory)
	require.NoError(t, err)
	db, err := laurel.Open(t.Context(), st, laurel.Config{})
	require.NoError(t, err)
	board, err := db.EnsureBoard(t.Context(), "big", laurel.Spec{})
	require.NoError(t, err)
	var submissions []laurel.Submission
	for i := range int64(2500) {
		submissions = append(submissions, laurel.Submission{Member: fmt.Sprint("m", i), Score: laurel.Int(i)})
	}
	_, err = board.SubmitBatch(t.Context(), submissions)
	require.NoError(t, err)
	require.NoError(t, db.Close())

	requirePage := func(flags string, firstRank, entryCount int) laurel.Page {
		page := decodeJSON[laurel.Page](t, s.mustRun("top big --format json "+flags).stdout)
		require.Len(t, page.Entries, entryCount, flags)
		for i, entry := range page.Entries {
			require.Equal(t, firstRank+i, entry.Rank, flags)
		}
		return page
	}
	page := requirePage("--offset 5 --limit 2100", 6, 2100)
	requirePage("--limit 9999 --cursor="+page.Next, 2106, 395)
}
