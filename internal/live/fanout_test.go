package live_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestWatchers_ShareFollowerPageAndEncoding(t *testing.T) {
	env := laureltest.NewEnv(t)
	st := &observedStore{Store: env.Store}
	db := env.OpenDBWith(st, fastLiveConfig)
	board := laureltest.EnsureBoard(t, db, `{}`)
	var watchers []*laurel.Watcher
	for range 50 {
		watcher := testutil.Must(board.Watch(laurel.PageQuery{}))
		testutil.Must(watcher.Next(t.Context()))
		watchers = append(watchers, watcher)
	}
	testutil.WaitUntil(t, "the follower tails the log", func() bool { return st.activeTails.Load() > 0 })
	require.LessOrEqual(t, st.activeTails.Load(), int64(1))
	laureltest.Submit(t, board, laureltest.NewScore("A", 5))
	encodings := 0
	for _, watcher := range watchers {
		text := testutil.Must(watcher.Next(t.Context())).Encoded("rows", func(page laurel.Page) []byte {
			encodings++
			return []byte(laureltest.FormatEntries(page.Entries))
		})
		require.Equal(t, "1 A 5", string(text))
		watcher.Close()
	}
	require.Equal(t, 1, encodings)
	require.Equal(t, 0, db.Watchers())
	testutil.WaitUntil(t, "the follower stops", func() bool { return st.activeTails.Load() == 0 })
}

func TestSlowWatcher_ReceivesOnlyLatestPage(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store, fastLiveConfig), `{"op":"add"}`)
	slow, fast := subscribeToPage(t, board.View, laurel.PageQuery{}), subscribeToPage(t, board.View, laurel.PageQuery{})
	slow.requirePage("")
	fast.requirePage("")
	for n := range 20 {
		laureltest.Submit(t, board, laureltest.NewScore("A", 1))
		fast.requirePage(fmt.Sprint("1 A ", n+1))
	}
	slow.requirePage("1 A 20")
}

// With this interval and this many watchers, several writes commit during one round of notifications.
func TestManyWatchers_SeeMonotonicUpdatesAndLastWrite(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := laureltest.EnsureBoard(t, env.OpenDBWith(env.Store, fastLiveConfig), `{"op":"add"}`)
	laureltest.Submit(t, board, laureltest.NewScore("A", 1))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	const last = 200
	var watchers, joined sync.WaitGroup
	for range 500 {
		joined.Add(1)
		watchers.Go(func() {
			seen, join := laurel.Int(0), sync.OnceFunc(joined.Done)
			defer join()
			for page, err := range board.Live(ctx, laurel.PageQuery{}) {
				if !assert.NoError(t, err) || !assert.Positive(t, page.Entries[0].Score.Compare(seen), "%s followed %s",
					page.Entries[0].Score, seen) {
					return
				}
				if seen = page.Entries[0].Score; seen == laurel.Int(last) {
					return
				}
				join()
			}
		})
	}
	joined.Wait()
	for range last - 1 {
		laureltest.Submit(t, board, laureltest.NewScore("A", 1))
	}
	watchers.Wait()
}

func TestWriteToOneScope_DoesNotRereadOtherScopes(t *testing.T) {
	env := laureltest.NewEnv(t)
	var otherScopeReads atomic.Int64
	st := &observedStore{Store: env.Store, onPageRead: func(table string) {
		if table[len(table)-1] != '0' {
			otherScopeReads.Add(1)
		}
	}}
	board := laureltest.EnsureBoard(t, env.OpenDBWith(st, fastLiveConfig), `{"op":"add"}`)
	var subscribers []pageSubscriber
	for i := range 10 {
		subscribers = append(subscribers, subscribeToPage(t, board.Scope(fmt.Sprint("s", i)), laurel.PageQuery{}))
		subscribers[i].requirePage("")
	}
	const writes = 100
	for n := range writes {
		laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":1,"scopes":["s0"]}`))
		subscribers[0].requirePage(fmt.Sprint("1 A ", n+1))
	}
	require.Less(t, otherScopeReads.Load(), int64(writes), "reads of the other nine scopes")
	testutil.Must(board.Scope("s5").Close(t.Context()))
	require.True(t, subscribers[5].requirePage("").Period.Closed)
}
