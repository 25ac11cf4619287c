// Package archiveenv extends the laureltest fixture with a SQLite archive and a board that has history. It is
// a separate package so that other tests do not link the SQL drivers.
package archiveenv

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

// Env has a daily board on which A, B and C scored 9, 9 and 5 on each of three days. The first day is archived
// and evicted from the store, the second is archived and still in the store, and the third is open.
type Env struct {
	*laureltest.Env
	DB    *laurel.DB
	Board *laurel.Board

	tb         testing.TB
	archiveURL string
}

// New creates an Env. specFields are further fields of the board's JSON spec, without the enclosing braces.
func New(tb testing.TB, specFields string) *Env {
	env := &Env{Env: laureltest.NewEnv(tb), tb: tb, archiveURL: "sqlite:" + filepath.Join(tb.TempDir(), "archive")}
	env.DB = env.OpenDBWithArchive(env.Store)
	env.Board = laureltest.EnsureBoard(tb, env.DB, `{"periods":["day"],"keep":"12h",`+specFields+`}`)
	for day := range 3 {
		laureltest.SubmitBatch(tb, env.Board, laureltest.NewScore("A", 9), laureltest.NewScore("B", 9), laureltest.NewScore("C", 5))
		if day < 2 {
			env.AdvanceAndMaintain(env.DB, 24*time.Hour)
		}
	}
	return env
}

// OpenDBWithArchive opens another DB on st, with the Env's archive.
func (env *Env) OpenDBWithArchive(st store.Store) *laurel.DB {
	return env.OpenDBWith(st, laurel.Config{Archive: env.openArchive()})
}

// OpenDBWithReadHook opens another DB, which calls beforeRead before each read of an archived ranking. If
// beforeRead returns an error, the read fails with it.
func (env *Env) OpenDBWithReadHook(beforeRead func() error) *laurel.DB {
	return env.OpenDBWith(env.Store, laurel.Config{Archive: hookedArchive{env.openArchive(), beforeRead}})
}

// RequireEveryDay asserts that laureltest.ReadTop returns expected for each of the three days.
func (env *Env) RequireEveryDay(expected string) {
	env.tb.Helper()
	for _, day := range []string{"2026-03-02", "2026-03-03", "2026-03-04"} {
		require.Equal(env.tb, expected, laureltest.ReadTop(env.tb, env.Board.Period(day)), "period %s", day)
	}
}

func (env *Env) openArchive() store.Archive {
	return testutil.Must(archive.Open(env.tb.Context(), env.archiveURL))
}

type hookedArchive struct {
	store.Archive
	beforeRead func() error
}

func (a hookedArchive) Read(ctx context.Context, id store.RankingID, queries []store.Query, reply *store.Reply) error {
	if err := a.beforeRead(); err != nil {
		return err
	}
	return a.Archive.Read(ctx, id, queries, reply)
}
