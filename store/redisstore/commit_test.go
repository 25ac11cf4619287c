package redisstore_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

// dropScriptReply makes proxy drop the reply to the nth script call from now. It calls before, unless that is
// nil, before forwarding the following script call.
func dropScriptReply(proxy *redistest.Proxy, n int, before func()) {
	proxy.DropReplies(func(request []byte) bool {
		if !bytes.Contains(request, []byte("EVALSHA")) {
			return false
		}
		if n--; n == -1 && before != nil {
			before()
		}
		return n == 0
	})
}

// openProxiedAndDirect returns two stores on one server, of which the first connects through proxy. The commit
// script is already loaded.
func openProxiedAndDirect(t *testing.T, parameters string) (proxied, direct store.Store, proxy *redistest.Proxy, server *redistest.Server) {
	server = redistest.StartSingle(t)
	proxy = redistest.StartProxy(t, server.Addr)
	direct = openShard(t, server.URL())
	return openStore(t, proxy.URL()+parameters), direct, proxy, server
}

func TestResend_ReturnsRecordedResultOfEachGroup(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	proxy := redistest.StartProxy(t, server.Addr)
	st := openShard(t, proxy.URL())
	before, err := st.Tail(t.Context(), "s", store.Position{}, 0)
	require.NoError(t, err)

	dropScriptReply(proxy, 1, nil)
	var reply store.Reply
	require.NoError(t, st.Commit(t.Context(), "s", &store.Batch{
		Version: 1, NewVersion: 2,
		Groups:  []store.Group{newSwapGroup(plainTable, "a", "", "1"), newSwapGroup(plainTable, "b", "wrong", "1")},
		Queries: []store.Query{{Table: plainTable, Key: "a"}},
	}, &reply))
	after, err := st.Tail(t.Context(), "s", before.End, 0)
	require.NoError(t, err)
	require.Equal(t, []bool{true, false}, reply.Applied)
	require.Equal(t, "1", string(reply.Windows[0].Value))
	require.Equal(t, before.End.Seq+1, after.End.Seq)
	require.EqualValues(t, 1, st.Stats().Resent)
}

// The first attempt is delayed until its retry has completed and the row again has the value that the batch
// expects.
func TestDelayedAttempt_IsNotApplied(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ before, after string }{"applied": {"old", "new"}, "rejected": {"other", "other"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxied, direct, proxy, server := openProxiedAndDirect(t, "?timeout=10s")
			require.NoError(t, swapRow(proxied, "k", "", test.before))
			release := proxy.HoldRequest([]byte("EVALSHA"))
			err := swapRow(proxied, "k", "old", "new")
			require.Equal(t, test.after == "new", err == nil, "commit error: %v", err)
			require.NoError(t, swapRow(direct, "k", test.after, "old"))

			scripts := countCalls(server, "evalsha")
			release()
			testutil.WaitUntil(t, "the delayed attempt has run", func() bool { return countCalls(server, "evalsha") > scripts })
			requireRow(t, direct, "k", "old")
		})
	}
}

func TestResend_DoesNotRecreateDestroyedShard(t *testing.T) {
	t.Parallel()
	proxied, direct, proxy, server := openProxiedAndDirect(t, "?timeout=30s")
	// The script calls are the claim, the creation, and the retry of the creation.
	dropScriptReply(proxy, 2, func() {
		assert.NoError(t, commitBatch(direct, "temporary", &store.Batch{Version: 7, Destroy: true}))
	})
	requireError(t, commitBatch(proxied, "temporary", &store.Batch{NewVersion: 7}), store.ErrOutcomeUnknown, "")
	requireKeys(t, server, "*temporary*")
}

func TestRowReservation_FavorsLongestWaiter(t *testing.T) {
	t.Parallel()
	first, second, _, _ := openProxiedAndDirect(t, "")
	tryCommit := func(st store.Store, key, old string, waited time.Duration) bool {
		batch, reply := store.Batch{Version: 1, Groups: []store.Group{newSwapGroup(plainTable, key, old, old+"x")}}, store.Reply{}
		batch.Groups[0].WaitTime = waited
		require.NoError(t, st.Commit(t.Context(), "s", &batch, &reply))
		return reply.Applied[0]
	}
	// A reservation lasts one second, so a stalled machine can let it expire early. Retry with a new key.
	key := ""
	testutil.WaitUntil(t, "a reservation rejects a shorter wait", func() bool {
		key += "k"
		return !tryCommit(first, key, "stale", time.Hour) && !tryCommit(second, key, "", 0) && !tryCommit(second, key, "", time.Minute)
	})
	require.True(t, tryCommit(second, "another row", "", 0), "a reservation must cover only one row")
	require.True(t, tryCommit(first, key, "", time.Hour))
	require.True(t, tryCommit(second, key, "x", 0), "a reservation must end when it is used")
	require.False(t, tryCommit(first, key, "stale", time.Hour))
	require.True(t, tryCommit(second, key, "xx", 2*time.Hour), "a longer wait must take priority")
	tryCommit(first, key, "stale", time.Hour)
	testutil.WaitUntil(t, "an unused reservation expires", func() bool { return tryCommit(second, key, "xxx", 0) })
}
