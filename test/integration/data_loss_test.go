package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
)

func TestEmptiedRedisWithoutSQL_IsUnavailableUntilTheLossIsAccepted(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB(withoutSQL)
	board := ensureBoard(db, `{}`)
	submitAll(t, board, newSubmission("ada", 1))
	require.NoError(t, db.SetProfile(ctx, "ada", []byte(`{}`)))
	env.redis.MustRun("FLUSHALL")

	for _, err := range []error{
		db.Ping(ctx), testutil.ErrorOf(db.Boards(ctx)), testutil.ErrorOf(board.Top(ctx, 1)), testutil.ErrorOf(db.Profile(ctx, "ada")),
		testutil.ErrorOf(board.Submit(ctx, newSubmission("ada", 1))), testutil.ErrorOf(db.EnsureBoard(ctx, "b", laurel.Spec{})),
	} {
		requireAPIError(t, err, laurel.ErrUnavailable, "--accept-loss")
	}
	require.True(t, env.hasLogged("lost its data"))

	testutil.Must(env.openDB(withoutSQL).Restore(ctx, laurel.RestoreOptions{AcceptLoss: true}))
	require.NoError(t, db.Ping(ctx))
	require.ErrorIs(t, testutil.ErrorOf(db.Profile(ctx, "ada")), laurel.ErrMemberNotFound)
	submitAll(t, ensureBoard(db, `{}`), newSubmission("bob", 1))
}

func TestBanAndRevocation_SurviveAnImmediateFlush(t *testing.T) {
	env := newRedisEnv(t, "")
	db := env.openDB()
	board := ensureBoard(db, `{}`)
	submitAll(t, board, newSubmission("ada", 1), newSubmission("mallory", 2))
	key := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleWrite}))
	require.NoError(t, db.SyncBackup(ctx))
	require.NoError(t, board.Ban(ctx, "mallory"))
	require.NoError(t, db.RevokeKey(ctx, laurel.AdminKeyID, key.ID))
	env.redis.MustRun("FLUSHALL")

	restored := env.openDB()
	require.ErrorIs(t, testutil.ErrorOf(restored.Authenticate(ctx, key.Secret)), laurel.ErrUnauthorized)
	require.Equal(t, "ada=1", readTop(t, getBoard(restored).View))
	require.ErrorIs(t, testutil.ErrorOf(getBoard(restored).Submit(ctx, newSubmission("mallory", 3))), laurel.ErrBanned)
}

func TestErase_LeavesNoByteOfTheMemberInTheStore(t *testing.T) {
	const marker = "erased-7f3a9c"
	directory, server := t.TempDir(), redistest.StartSingle(t, "rdbcompression no")
	for name, testCase := range map[string]struct {
		store   store.Store
		readAll func() []byte
	}{
		"embedded": {testutil.Must(embedded.Open(directory)), func() (content []byte) {
			for _, path := range testutil.Must(filepath.Glob(filepath.Join(directory, "pebble", "*"))) {
				data, _ := os.ReadFile(path) // a compaction may have deleted it
				content = append(content, data...)
			}
			return content
		}},
		"redis": {openRedis(server.URL()), func() (content []byte) {
			for _, key := range testutil.Must(server.MustRun("KEYS", "*").AsStrSlice()) {
				content = append(content, key+server.MustRunString("DUMP", key)...)
			}
			return content
		}},
	} {
		db := testutil.Must(laurel.Open(ctx, testCase.store, laurel.Config{Manual: true}))
		defer db.Close()
		submission := newSubmission("id-"+marker, 1)
		submission.Data = []byte(`{"note":"` + marker + `"}`)
		submitAll(t, ensureBoard(db, `{}`), submission, newSubmission("ada", 2))
		require.NoError(t, db.SetProfile(ctx, submission.Member, submission.Data))
		require.True(t, bytes.Contains(testCase.readAll(), []byte(marker)), name)

		require.NoError(t, db.Erase(ctx, submission.Member))
		require.False(t, bytes.Contains(testCase.readAll(), []byte(marker)), name)
		require.Equal(t, "ada=2", readTop(t, getBoard(db).View))
	}
}
