package archive_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

// multiBatchRowCount is large enough that one batch is committed before the pages end.
const multiBatchRowCount = 8100

var errPages = errors.New("page iterator failed")

func TestPut_OnlyCompleteHigherRevisionReplacesCopy(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		_, err := a.Revision(ctx, marchRanking)
		require.ErrorIs(t, err, store.ErrNotArchived)
		require.ErrorIs(t, a.Read(ctx, marchRanking, nil, &store.Reply{}), store.ErrNotArchived)
		for _, err = range a.Rows(ctx, marchRanking) {
		}
		require.ErrorIs(t, err, store.ErrNotArchived)

		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 5), paginate(newRankedRows(confusableMembers...))))
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 5), paginate(newRankedRows("same"))))
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 4), paginate(newRankedRows("older"))))
		require.ErrorIs(t, a.Put(ctx, newRanking(marchRanking, 6), paginateWithHook(newRankedRows(generateMembers("m", multiBatchRowCount)...), func() error {
			require.Equal(t, confusableMembers, listStoredMembers(t, a, marchRanking))
			return errPages
		}, nil)), errPages)

		twoRows := newRankedRows("a", "b")
		require.ErrorContains(t, a.Put(ctx, newRanking(marchRanking, 6), paginate([]store.ArchivedRow{twoRows[1], twoRows[0]})), "out of order")
		require.ErrorContains(t, a.Put(ctx, newRanking(marchRanking, 6), paginate(newRankedRows("a", "a"))), "laurel_rows")
		require.ErrorContains(t, a.Put(ctx, newRanking(marchRanking, 6), paginate(newRankedRows("a\x00"))), "bytes of text")
		require.ErrorContains(t, a.Put(ctx, newRanking(marchRanking, 6), paginateWithHook(newRankedRows(generateMembers("m", multiBatchRowCount)...), func() error {
			execStatements(t, db, "DELETE FROM laurel_rows WHERE position = 100")
			return nil
		}, nil)), "the database has 8099")

		require.Equal(t, confusableMembers, listStoredMembers(t, a, marchRanking))
		require.Equal(t, uint64(5), testutil.Must(a.Revision(ctx, marchRanking)))

		// The slower of two Puts has the lower revision.
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 6), paginateWithHook(newRankedRows("slow"), func() error {
			return a.Put(ctx, newRanking(marchRanking, 1<<63-1), paginate(newRankedRows("fast")))
		}, nil)))

		require.Equal(t, []string{"fast"}, listStoredMembers(t, a, marchRanking))
		require.Equal(t, uint64(1<<63-1), testutil.Must(a.Revision(ctx, marchRanking)))
		require.Equal(t, []int{1, 1}, []int{countRows(t, db, "laurel_rows"), countRows(t, db, "laurel_copies")})
	})
}

func TestConcurrentPuts_KeepHighestRevisionAndReadsSeeOneCopy(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		ctx, r := t.Context(), newRanking(marchRanking, 1)
		require.NoError(t, openArchive(t, url).Put(ctx, r, paginate(newRankedRows(generateMembers("m", 10)...))))
		var group errgroup.Group
		for revision := 2; revision <= 7; revision++ {
			a := openArchive(t, url)
			group.Go(func() error {
				return a.Put(ctx, newRanking(marchRanking, uint64(revision)), paginate(newRankedRows(generateMembers("m", 10*revision)...)))
			})
			group.Go(func() error {
				var reply store.Reply
				for range 10 {
					if err := a.Read(ctx, marchRanking, []store.Query{{Table: &r.Table, Seek: store.SeekStart, Count: 100}}, &reply); err != nil {
						return err
					}
					if w := reply.Windows[0]; w.Total%10 != 0 || len(w.Rows) != w.Total {
						return fmt.Errorf("read %d rows of %d", len(w.Rows), w.Total)
					}
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
		require.Equal(t, uint64(7), testutil.Must(openArchive(t, url).Revision(ctx, marchRanking)))
		require.Equal(t, 70, countRows(t, sqltest.OpenDB(t, url), "laurel_rows"))
	})
}

func TestDelete_PurgesDeletedAndAbandonedCopies(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		ids := []store.RankingID{marchRanking, {BoardID: "b2", Period: marchRanking.Period}}
		for _, scope := range []string{"jp", "JP", "jp "} {
			ids = append(ids, store.RankingID{BoardID: marchRanking.BoardID, Period: marchRanking.Period, Scope: scope})
		}
		for _, id := range ids {
			require.NoError(t, a.Put(ctx, newRanking(id, 1), paginate(newRankedRows("in "+id.Scope))))
		}
		testutil.Must(a.Hide(ctx, "b1", "cheat", true))

		crashing := openArchive(t, url)
		require.ErrorContains(t, crashing.Put(ctx, newRanking(marchRanking, 2), paginateWithHook(newRankedRows(generateMembers("m", multiBatchRowCount)...), crashing.Close, nil)), "closed")
		require.NoError(t, a.Delete(ctx, ids[2]))
		require.Equal(t, []string{"in JP"}, listStoredMembers(t, a, ids[3]))
		require.Equal(t, 4+8000, countRows(t, db, "laurel_rows")) // The interrupted Put could still be running.
		execStatements(t, db, "UPDATE laurel_copies SET touched = touched - 3700")
		require.NoError(t, a.Delete(ctx, ids[2]))
		require.Equal(t, 4, countRows(t, db, "laurel_rows"))

		cancelled, cancel := context.WithCancel(ctx)
		err := a.Put(cancelled, newRanking(marchRanking, 2), paginateWithHook(newRankedRows("x"), func() error { cancel(); return nil }, nil))
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, uint64(1), testutil.Must(a.Revision(ctx, marchRanking)))

		require.ErrorContains(t, a.Put(ctx, newRanking(marchRanking, 2), paginateWithHook(newRankedRows("x"), func() error { return a.DeleteBoard(ctx, "b1") }, nil)), "deleted")
		require.Equal(t, []string{"b2"}, queryLines(t, db, "SELECT board_id FROM laurel_copies"))
		require.Equal(t, []int{1, 0}, []int{countRows(t, db, "laurel_rows"), countRows(t, db, "laurel_hidden")})
	})
}

func TestRows_FailsIfCopyIsReplaced(t *testing.T) {
	a, ctx := openArchive(t, sqltest.NewDatabaseURL(t, sqltest.SQLite)), t.Context()
	require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(newRankedRows(generateMembers("m", 2500)...))))
	var err error
	for _, err = range a.Rows(ctx, marchRanking) {
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 2), paginate(newRankedRows("new"))))
	}
	require.ErrorContains(t, err, "replaced")
}

func TestHideAndErase_HidePersistsAndEraseRemovesAllData(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		other, april := store.RankingID{BoardID: "b2", Period: "all"}, store.RankingID{BoardID: "b1", Period: "2026-04"}
		require.Nil(t, testutil.Must(a.Hide(ctx, "b1", "bob", true)))
		rows := newRankedRows("Bob", "bob", "bob ")
		rows[1].Values, rows[1].Data = []byte(`{"goals":2}`), []byte(`{"car":"red"}`)
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(rows)))
		require.NoError(t, a.Put(ctx, newRanking(other, 1), paginate(rows)))
		require.Equal(t, []store.RankingID{marchRanking}, testutil.Must(a.Hide(ctx, "b1", "bob", true)))
		require.Equal(t, []string{"Bob", "*bob", "bob "}, listStoredMembers(t, a, marchRanking))
		require.Equal(t, []string{"Bob", "bob", "bob "}, listStoredMembers(t, a, other))
		require.NoError(t, a.Flush(ctx, flushedRanking, paginate(newEntries("Bob", "bob"))))

		// Erase runs during a Put and a Flush that have both already read the member.
		require.NoError(t, a.Put(ctx, newRanking(april, 1), paginateWithHook(nil, func() error {
			return a.Flush(ctx, laurel.Flushed{Board: "second"}, paginateWithHook(newEntries("bob", "eve"), func() error {
				require.Equal(t, []store.RankingID{marchRanking, other}, testutil.Must(a.Erase(ctx, "bob")))
				return nil
			}, nil))
		}, rows)))

		for _, id := range []store.RankingID{marchRanking, april, other} {
			require.Equal(t, []string{"Bob", "bob "}, listStoredMembers(t, a, id))
		}
		require.Equal(t, []string{"Bob", "eve"}, queryLines(t, db, "SELECT member FROM laurel_standings ORDER BY member"))
		require.Equal(t, slices.Repeat([]string{"||||||"}, 3), queryLines(t, db, "SELECT member, sort_key, stored_value, score_text, time, column_values, data FROM laurel_rows WHERE position = 1"))

		require.Equal(t, 0, countRows(t, db, "laurel_hidden")+countRows(t, db, "laurel_erasures"))

		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 2), paginate(rows)))
		require.Equal(t, []string{"Bob", "bob", "bob "}, listStoredMembers(t, a, marchRanking))
	})
}

func TestHistory_ShowsOneCopyPerBoardName(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		replacement := store.RankingID{BoardID: "b2", Period: marchRanking.Period}
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(newRankedRows("old"))))
		require.NoError(t, a.Put(ctx, newRanking(replacement, 1), paginate(newRankedRows("first"))))
		require.NoError(t, a.Put(ctx, newRanking(replacement, 2), paginate(newRankedRows("new", "erased"))))
		require.NoError(t, a.Put(ctx, newRanking(marchRanking, 2), paginate(newRankedRows("revised"))))
		require.Equal(t, []string{"revised"}, queryLines(t, db, "SELECT member FROM laurel_history"))
		require.Equal(t, []store.RankingID{replacement}, testutil.Must(a.Erase(ctx, "erased")))
		require.Equal(t, []string{"new"}, listStoredMembers(t, a, replacement))

		require.NoError(t, a.DeleteBoard(ctx, marchRanking.BoardID))
		require.Equal(t, []string{"new"}, queryLines(t, db, "SELECT member FROM laurel_history"))
	})
}
