package moderation_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/laureltest/archiveenv"
)

func TestBan_HidesPastEntriesAndUnbanRestoresThem(t *testing.T) {
	for spec, expected := range map[string]struct{ unbanned, banned string }{
		`"shards":3`:      {"1 A 9, 2 B 9, 3 C 5", "1 B 9, 2 C 5"},
		`"ranks":"dense"`: {"1 A 9, 1 B 9, 2 C 5", "1 B 9, 2 C 5"},
	} {
		t.Run(spec, func(t *testing.T) {
			env := archiveenv.New(t, spec)
			require.NoError(t, env.Board.Ban(t.Context(), "A"))
			require.NoError(t, env.Board.Ban(t.Context(), "A"))
			env.RequireEveryDay(expected.banned)
			testutil.RequireFieldError(t, testutil.ErrorOf(testutil.Must(env.OpenDBWithArchive(env.Store).Board(t.Context(), "b")).Submit(t.Context(), laureltest.NewScore("A", 99))), laurel.ErrBanned, "member")
			require.Equal(t, "A", testutil.Must(env.Board.Bans(t.Context(), laurel.ListQuery{})).Bans[0].Member)

			// During the ban, the oldest day is reloaded from the archive, and then all three days are archived.
			laureltest.Submit(t, env.Board,
				laureltest.ParseSubmission(`{"member":"C","score":1,"time":"2026-03-02T12:00:00Z","backfill":true}`))
			env.RequireEveryDay(expected.banned)
			env.AdvanceAndMaintain(env.DB, 24*time.Hour)
			env.AdvanceAndMaintain(env.DB, 24*time.Hour)
			env.RequireEveryDay(expected.banned)

			require.NoError(t, env.Board.Unban(t.Context(), "A"))
			require.NoError(t, env.Board.Unban(t.Context(), "never banned"))
			env.RequireEveryDay(expected.unbanned)
			env.AdvanceAndMaintain(env.DB, 24*time.Hour)
			env.AdvanceAndMaintain(env.DB, 24*time.Hour)
			env.RequireEveryDay(expected.unbanned)
			require.Equal(t, laurel.Applied, laureltest.Submit(t, env.Board, laureltest.NewScore("A", 1)).Status)
		})
	}
}

func TestInterruptedBanOrErase_CompletesOrHasNoEffect(t *testing.T) {
	for name, operation := range map[string]func(*laurel.DB) error{
		"ban":   func(db *laurel.DB) error { return testutil.Must(db.Board(t.Context(), "b")).Ban(t.Context(), "A") },
		"erase": func(db *laurel.DB) error { return db.Erase(t.Context(), "A") },
	} {
		t.Run(name, func(t *testing.T) {
			for commits, err := int32(0), errors.New("not tried"); err != nil; commits++ {
				env := archiveenv.New(t, `"shards":2`)
				crashing := &laureltest.CrashingStore{Store: env.Store}
				crashing.RemainingCommits.Store(commits)
				err = operation(env.OpenDBWithArchive(crashing))
				env.AdvanceAndMaintain(env.DB, time.Minute)
				if errors.Is(err, laurel.ErrUnavailable) {
					env.RequireEveryDay("1 A 9, 2 B 9, 3 C 5")
				} else {
					env.RequireEveryDay("1 B 9, 2 C 5")
				}
			}
		})
	}
}
