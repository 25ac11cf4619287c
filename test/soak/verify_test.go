package soak

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store/embedded"
)

// checkArchive waits until the archive matches the model's member order for every period up to endTime.
func (env *testEnv) checkArchive(endTime time.Time) {
	db, expected := sqltest.OpenDB(env.t, env.sqlURL), map[rankingID][]string{}
	for _, board := range hourlyBoards {
		for _, period := range listHourPeriods(firstHour, endTime) {
			for _, scope := range append([]string{""}, scopes...) {
				expected[rankingID{board, period, scope}] = env.models[board].Members(period, scope)
			}
		}
	}
	retryUntilSuccess(env.t, func() error {
		rows, err := db.Query("SELECT board, period, scope, member FROM laurel_history ORDER BY position")
		if err != nil {
			return err
		}
		defer rows.Close()
		actual := map[rankingID][]string{}
		for rows.Next() {
			var id rankingID
			var member string
			require.NoError(env.t, rows.Scan(&id.board, &id.period, &id.scope, &member))
			actual[id] = append(actual[id], member)
		}
		for id, members := range expected {
			if !slices.Equal(actual[id], members) {
				return fmt.Errorf("archived ranking %v:\nexpected %v\n  actual %v", id, members, actual[id])
			}
		}
		return rows.Err()
	})
	env.counts.add("checked: archived rankings", len(expected))
}

// checkLivePages waits until each server's live stream, open during all the faults, shows the final top entries.
func (env *testEnv) checkLivePages() {
	model := env.models[pointsBoard]
	expected := model.Members("all", "")
	expected = expected[:min(len(expected), livePageSize)]
	for _, s := range env.servers {
		retryUntilSuccess(env.t, func() (err error) {
			page := s.livePage.Load()
			if page == nil || !slices.EqualFunc(page.Entries, expected, func(e laurel.Entry, member string) bool { return e.Member == member }) {
				return fmt.Errorf("live page:\nexpected %v\n  actual %+v", expected, page)
			}
			for _, e := range page.Entries {
				err = errors.Join(err, model.CompareEntry("all", "", e.Member, &e))
			}
			return err
		})
	}
}

// checkStoreAndBackup compares the store with the model, and then does the same for a new store restored from
// its backup.
func (env *testEnv) checkStoreAndBackup(endTime time.Time) {
	t, ctx := env.t, env.t.Context()
	env.killAll()
	// No more faults are injected, so use timeouts that a slow machine does not reach.
	original, restored := env.config, env.config
	if env.usesRedis() {
		original.RedisURL, restored.RedisURL = env.redisURL+"?timeout=2m", redistest.StartSingle(t).URL()+"?timeout=2m"
	} else {
		restored.DataDir = t.TempDir()
	}

	db, st, err := original.openDB(ctx, true)
	require.NoError(t, err)
	defer db.Close()
	env.checkBoards(db, endTime)
	if embeddedStore, ok := st.(*embedded.Store); ok {
		require.NoError(t, embeddedStore.Checkpoint(func(dir string) error { return os.CopyFS(restored.DataDir, os.DirFS(dir)) }))
	}
	require.NoError(t, errors.Join(db.SyncBackup(ctx), db.Close()))

	db, _, err = restored.openDB(ctx, true)
	require.NoError(t, err)
	defer db.Close()
	if env.usesRedis() {
		require.NoError(t, testutil.ErrorOf(db.Restore(ctx, laurel.RestoreOptions{})))
	}
	env.checkBoards(db, endTime)
}

func (env *testEnv) checkBoards(db *laurel.DB, endTime time.Time) {
	for _, name := range slices.Sorted(maps.Keys(env.models)) {
		board, err := db.Board(env.t.Context(), name)
		require.NoError(env.t, err)
		env.models[name].CheckBoard(env.t, board, playerCount+2*sourceMemberCount, *seed)
		reviews, err := board.Reviews(env.t.Context(), laurel.ListQuery{})
		require.NoError(env.t, err)
		require.Zero(env.t, reviews.Total, "board %s still lists resolved reviews: %+v", name, reviews)
		if name == leagueBoard {
			for _, period := range listHourPeriods(firstHour, endTime) {
				env.checkGroups(board.Period(period), env.models[name].Members(period, ""))
			}
		}
	}
}

// checkGroups asserts that each of members is in exactly one league group, and that no group exceeds groupSize.
func (env *testEnv) checkGroups(view laurel.View, members []string) {
	for len(members) > 0 {
		group, err := view.League(env.t.Context(), members[0])
		require.NoError(env.t, err)
		countBefore := len(members)
		members = slices.DeleteFunc(members, func(member string) bool {
			return slices.ContainsFunc(group.Entries, func(e laurel.Entry) bool { return e.Member == member })
		})
		require.NotNil(env.t, group.Me, "group %+v", group)
		require.LessOrEqual(env.t, group.Total, groupSize, "group %+v", group)
		require.Equal(env.t, countBefore-len(members), group.Total, "members of group %+v that are in no earlier group", group)
	}
}
