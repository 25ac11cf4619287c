package live_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestLive_YieldsPageOnEveryChange(t *testing.T) {
	for _, shards := range []int{1, 4} {
		env := laureltest.NewEnv(t)
		spec := fmt.Sprintf(`{"shards":%d}`, shards)
		watched, written := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store, fastLiveConfig), spec), env.OpenBoard(spec)
		subscriber := subscribeToPage(t, watched.View, laurel.PageQuery{Limit: 2})
		subscriber.requirePage("")
		laureltest.Submit(t, written, laureltest.NewScore("A", 5))
		subscriber.requirePage("1 A 5")
		laureltest.Submit(t, written, laureltest.NewScore("A", 4))
		laureltest.Submit(t, written, laureltest.NewScore("B", 7))
		subscriber.requirePage("1 B 7, 2 A 5")
		require.NoError(t, written.Remove(t.Context(), "B"))
		subscriber.requirePage("1 A 5")
	}
}

func TestFirstLivePage_IncludesEveryAcknowledgedSubmit(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store, laurel.Config{LiveInterval: time.Hour}), `{"op":"add"}`)
	for n := range 20 {
		laureltest.Submit(t, board, laureltest.NewScore("A", 1))
		subscribeToPage(t, board.View, laurel.PageQuery{}).requirePage(fmt.Sprint("1 A ", n+1))
	}
}

func TestLive_FollowsPeriodResetWithoutWrites(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store, fastLiveConfig), `{"periods":["day"]}`)
	subscribeToPage(t, board.View, laurel.PageQuery{Around: "A"}).requireFinalError(laurel.ErrMemberNotFound)
	laureltest.Submit(t, board, laureltest.NewScore("A", 5))
	around := subscribeToPage(t, board.View, laurel.PageQuery{Around: "A"})
	fixed := subscribeToPage(t, board.Period("2026-03-02"), laurel.PageQuery{})
	around.requirePage("1 A 5")
	fixed.requirePage("1 A 5")
	env.Clock.Advance(24 * time.Hour)
	require.Equal(t, "2026-03-03", around.requirePage("").Period.ID)
	require.True(t, fixed.requirePage("1 A 5").Period.Closed)
	laureltest.Submit(t, board, laureltest.NewScore("B", 2))
	around.requirePage("1 B 2")
	subscribeToPage(t, board.View, laurel.PageQuery{Around: "A"}).requireFinalError(laurel.ErrMemberNotFound)
	laureltest.Submit(t, board, laureltest.NewScore("A", 1))
	around.requirePage("1 B 2, 2 A 1")
}

func TestLive_SurvivesSpecChangeAndOutageButNotBoardDeletion(t *testing.T) {
	env := laureltest.NewEnv(t)
	st, other := &observedStore{Store: env.Store}, env.OpenDB()
	watched, written := laureltest.EnsureBoard(t, env.OpenDBWith(st, fastLiveConfig), `{}`), laureltest.EnsureBoard(t, other, `{}`)
	laureltest.Submit(t, written, laureltest.NewScore("A", 5))
	subscriber := subscribeToPage(t, watched.WithProfiles(), laurel.PageQuery{})
	subscriber.requirePage("1 A 5")
	laureltest.PutBoard(t, other, `{"tiers":[{"name":"gold","top":1}]}`)
	require.Equal(t, "gold", subscriber.requirePage("1 A 5").Entries[0].Tier)
	require.NoError(t, other.SetProfile(t.Context(), "A", []byte(`{"n":1}`)))
	require.Equal(t, `{"n":1}`, string(subscriber.requirePage("1 A 5").Entries[0].Profile))

	st.unavailable.Store(true)
	laureltest.Submit(t, written, laureltest.NewScore("A", 6))
	testutil.WaitUntil(t, "a read fails", func() bool { return st.failedReads.Load() > 0 })
	st.unavailable.Store(false)
	subscriber.requirePage("1 A 6")
	require.NoError(t, other.DeleteBoard(t.Context(), "b"))
	subscriber.requireFinalError(laurel.ErrBoardNotFound)
}

func TestLive_EnforcesWatcherCapAndEndsOnClose(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDBWith(env.Store, laurel.Config{Caps: laurel.Caps{Watchers: 1}})
	board := laureltest.EnsureBoard(t, db, `{}`)
	subscribeToPage(t, board.View, laurel.PageQuery{Limit: -1}).requireFinalError(laurel.ErrInvalid)
	subscribeToPage(t, board.Period("week"), laurel.PageQuery{}).requireFinalError(laurel.ErrInvalid)
	subscriber := subscribeToPage(t, board.View, laurel.PageQuery{})
	subscriber.requirePage("")
	subscribeToPage(t, board.View, laurel.PageQuery{}).requireFinalError(laurel.ErrRateLimited)
	require.NoError(t, db.Close())
	subscriber.requireFinalError(laurel.ErrUnavailable)
	subscribeToPage(t, board.View, laurel.PageQuery{}).requireFinalError(laurel.ErrUnavailable)
}

func TestLiveOnRedis_YieldsOtherProcessWritesAcrossOutage(t *testing.T) {
	server := redistest.StartSingle(t)
	proxy := redistest.StartProxy(t, server.Addr)
	config := new(laureltest.EventRecorder).NewConfig()
	config.Manual = true
	_, watched := laureltest.OpenRedisBoard(t, proxy.URL()+"?timeout=2s", config)
	db, written := laureltest.OpenRedisBoard(t, server.URL(), laurel.Config{})
	subscriber := subscribeToPage(t, watched.View, laurel.PageQuery{})
	subscriber.requirePage("")
	laureltest.Submit(t, written, laureltest.NewScore("A", 5))
	subscriber.requirePage("1 A 5")
	proxy.PartitionAll()
	laureltest.Submit(t, written, laureltest.NewScore("B", 7))
	testutil.WaitUntil(t, "reads fail", func() bool {
		return errors.Is(testutil.ErrorOf(watched.Top(t.Context(), 1)), laurel.ErrUnavailable)
	})
	proxy.EndPartition()
	subscriber.requirePage("1 B 7, 2 A 5")
	require.NoError(t, db.DeleteBoard(t.Context(), "b"))
	subscriber.requireFinalError(laurel.ErrBoardNotFound)
}
