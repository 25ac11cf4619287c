package moderation_test

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

// fixedSource is a Source that returns the same rows for every query.
type fixedSource []laurel.SourceRow

func (fixedSource) Boards(context.Context) ([]string, error) { return []string{"b"}, nil }

func (s fixedSource) Rows(context.Context, laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(yield func([]laurel.SourceRow, error) bool) { yield(s, nil) }
}

func (fixedSource) Member(context.Context, laurel.SourceQuery, string) ([]laurel.SourceRow, error) {
	return nil, nil
}

func TestErasedMember_StaysErasedAfterRestoreRebuildAndApprove(t *testing.T) {
	const erasedMember = "erased-member"
	ctx, redis, url := t.Context(), redistest.StartSingle(t), "sqlite:"+filepath.Join(t.TempDir(), "archive")
	db := testutil.Must(laurel.Open(ctx, testutil.Must(redisstore.Open(ctx, redis.URL())),
		laurel.Config{Archive: testutil.Must(archive.Open(ctx, url)), Manual: true}))
	defer func() { require.NoError(t, db.Close()) }()
	board := testutil.Must(db.EnsureBoard(ctx, "b",
		laureltest.ParseSpec(`{"op":"add","keep":"0s","shards":2,"member_ttl":"1h","guards":{"max":100,"max_submits":9},`+
			`"league":{"divisions":["one"],"size":5}}`)))
	otherBoard := testutil.Must(db.EnsureBoard(ctx, "banning", laurel.Spec{}))
	for _, member := range []string{erasedMember, "stays"} {
		laureltest.Submit(t, board, laurel.Submission{Member: member, Score: laurel.Int(5), ID: "k", Scopes: []string{"past"}})
		laureltest.Submit(t, otherBoard, laureltest.NewScore(member, 1))
		require.NoError(t, db.SetProfile(ctx, member, fmt.Appendf(nil, `{"name":%q}`, member)))
	}
	review := laureltest.Submit(t, board, laureltest.NewScore(erasedMember, 500)).Review
	require.NoError(t, otherBoard.Ban(ctx, erasedMember))
	testutil.Must(board.Flush(ctx, laurel.FlushOptions{}))
	testutil.Must(board.Scope("past").Close(ctx))
	require.NoError(t, db.Maintain(ctx))
	require.GreaterOrEqual(t, len(findTablesContaining(t, url, erasedMember)), 3)

	require.NoError(t, db.Erase(ctx, erasedMember))
	require.Empty(t, findTablesContaining(t, url, erasedMember))
	testutil.Must(redis.RunCommand("FLUSHALL"))
	testutil.Must(db.Restore(ctx, laurel.RestoreOptions{}))
	report := testutil.Must(board.Rebuild(ctx,
		laurel.RebuildOptions{Source: fixedSource{{Member: erasedMember, Score: laurel.Int(5)}, {Member: "stays", Score: laurel.Int(5)}}}))
	require.Equal(t, 0, report.Added)
	require.Equal(t, 1, report.Skipped)
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Approve(ctx, review)), laurel.ErrNotFound, "")
	require.NoError(t, otherBoard.Unban(ctx, erasedMember))
	testutil.RequireFieldError(t, testutil.ErrorOf(db.Profile(ctx, erasedMember)), laurel.ErrMemberNotFound, "")
	require.Equal(t, "1 stays 5", laureltest.ReadTop(t, board.View))
	require.Equal(t, "1 stays 5", laureltest.ReadTop(t, board.Scope("past")))
	require.Equal(t, "1 stays 1", laureltest.ReadTop(t, otherBoard.View))
	require.Equal(t, "one 1: 1 stays stay", laureltest.ReadGroup(t, board.View, "stays"))
	require.NoError(t, db.Maintain(ctx))
	require.Empty(t, findTablesContaining(t, url, erasedMember))

	require.Equal(t, laurel.Int(1), laureltest.Submit(t, board, laureltest.NewScore(erasedMember, 1)).Entry.Score)
}

// findTablesContaining lists the tables of the SQLite database at url that contain text, once per matching column.
func findTablesContaining(t *testing.T, url, text string) (tables []string) {
	db := sqltest.OpenDB(t, url)
	columns := testutil.Must(db.QueryContext(t.Context(), `SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'`))
	type countQuery struct{ table, sql string }
	var queries []countQuery
	for columns.Next() {
		var table, column string
		require.NoError(t, columns.Scan(&table, &column))
		queries = append(queries, countQuery{table,
			fmt.Sprintf(`SELECT count(*) FROM %q WHERE instr(CAST(%q AS BLOB), CAST(? AS BLOB))`, table, column)})
	}
	require.NoError(t, columns.Close())
	for _, query := range queries {
		var rowCount int
		require.NoError(t, db.QueryRowContext(t.Context(), query.sql, text).Scan(&rowCount))
		if rowCount > 0 {
			tables = append(tables, query.table)
		}
	}
	return tables
}

func TestErase_RemovesQueuedEvents(t *testing.T) {
	env, recorder := laureltest.NewEnv(t), new(laureltest.EventRecorder)
	db := env.OpenDBWith(env.Store, recorder.NewConfig())
	laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "web"})
	dbWithoutHook := env.OpenDBWith(env.Store, laurel.Config{})
	board := laureltest.EnsureBoard(t, dbWithoutHook, `{"guards":{"max":10}}`)
	laureltest.Submit(t, board, laureltest.NewScore("gone", 11))
	laureltest.Submit(t, board, laureltest.NewScore("kept", 11))
	require.NoError(t, dbWithoutHook.Maintain(t.Context()))
	require.Equal(t, 2, testutil.Must(db.Webhooks(t.Context()))[0].Pending)
	require.NoError(t, db.Erase(t.Context(), "gone"))
	require.NoError(t, db.Maintain(t.Context()))
	require.Equal(t, "submit.held b kept", recorder.FormatEvents("web"))
	require.Equal(t, "submit.held b kept", recorder.FormatEvents(laurel.HookID))
}

// readHookStore calls hook once, before the first read of table.
type readHookStore struct {
	store.Store
	table  string
	called *atomic.Bool
	hook   func()
}

func (s readHookStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if slices.ContainsFunc(request.Queries, func(q store.Query) bool { return q.Table.Name == s.table }) && !s.called.Swap(true) {
		s.hook()
	}
	return s.Store.Read(ctx, shard, request, reply)
}

func newReadHookStore(st store.Store, table string, hook func()) store.Store {
	return readHookStore{st, table, new(atomic.Bool), hook}
}

func TestUnbanDuringErase_RestoresNothing(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{}`)
	laureltest.Submit(t, board, laureltest.NewScore("A", 1))
	require.NoError(t, board.Ban(t.Context(), "A"))
	eraser := env.OpenDBWith(newReadHookStore(env.Store, "stash", func() {
		assert.NoError(t, board.Unban(t.Context(), "A"))
	}), laurel.Config{})
	require.NoError(t, eraser.Erase(t.Context(), "A"))
	require.Empty(t, laureltest.ReadTop(t, board.View))
}

func TestEraseRequestedDuringAnotherErase_IsNotLost(t *testing.T) {
	env := laureltest.NewEnv(t)
	board := env.OpenBoard(`{}`)
	var second sync.WaitGroup
	first := env.OpenDBWith(newReadHookStore(env.Store, "league.members", func() {
		assert.NoError(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.NewScore("A", 2))))
		requested := make(chan struct{})
		db := env.OpenDBWith(newReadHookStore(env.Store, "leases", func() { close(requested) }), laurel.Config{})
		second.Go(func() { assert.NoError(t, db.Erase(t.Context(), "A")) })
		<-requested
	}), laurel.Config{})
	require.NoError(t, first.Erase(t.Context(), "A"))
	second.Wait()
	require.Empty(t, laureltest.ReadTop(t, board.View))
}
