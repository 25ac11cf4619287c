package archive_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

// countErasedValues counts the occurrences of "secret" in the files that start with path. It must not be called
// while another process uses them, because closing a file releases SQLite's locks.
func countErasedValues(path string) (count int) {
	for _, name := range testutil.Must(filepath.Glob(path + "*")) {
		count += bytes.Count(testutil.Must(os.ReadFile(name)), []byte("secret"))
	}
	return count
}

// storeAndEraseMembers erases enough members, from enough pages, that rebalancing has left copies of some.
func storeAndEraseMembers(t *testing.T, a *archive.SQL) {
	ctx, members := t.Context(), generateMembers("m", 600)
	for i := range members {
		if i%3 == 0 {
			members[i] += "-secret"
		}
		members[i] += strings.Repeat("x", i*7%300)
	}
	rows, entries := newRankedRows(members...), make([]laurel.Entry, len(members))
	for i, member := range members {
		rows[i].Data = fmt.Appendf(nil, `{"name":%q}`, member)
		entries[i] = laurel.Entry{Member: member, Rank: i + 1, Score: laurel.Int(1), Data: rows[i].Data}
	}
	require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(rows)))
	require.NoError(t, a.Flush(ctx, laurel.Flushed{Board: "points"}, paginate(entries)))
	require.NoError(t, a.SaveChain(ctx, store.Chain{ID: "c1", Shard: "s", State: store.ChainCurrent, Step: 1}, [][]byte{[]byte(strings.Repeat("secret", 3000))}))
	testutil.Must(a.Hide(ctx, "b1", members[0], true))
	for i := 0; i < len(members); i += 3 {
		testutil.Must(a.Erase(ctx, members[i]))
	}
	require.NoError(t, a.RewriteSegment(ctx, "c1", store.Segment{Number: 1, Data: []byte("public")}))
}

func TestErase_RemovesMemberFromSQLiteFiles(t *testing.T) {
	t.Parallel()
	url := sqltest.NewDatabaseURL(t, sqltest.SQLite)
	a, db := openArchive(t, url), sqltest.OpenDB(t, url)
	storeAndEraseMembers(t, a)
	copyPath := filepath.Join(t.TempDir(), "copy.db")
	require.NoError(t, a.CopyTo(t.Context(), copyPath))
	require.Zero(t, countErasedValues(copyPath))

	testutil.WaitUntil(t, "the scrub has completed", func() bool { return countRows(t, db, "laurel_locks WHERE name LIKE 'scrub%'") == 0 })
	require.Zero(t, countErasedValues(strings.TrimPrefix(url, "sqlite:")))
	require.Equal(t, []string{"ok"}, queryLines(t, db, "PRAGMA integrity_check"))
	require.Len(t, listStoredMembers(t, a, marchRanking), 400)
}

func TestErase_NextProcessCompletesInterruptedScrub(t *testing.T) {
	t.Parallel()
	url := sqltest.NewDatabaseURL(t, sqltest.SQLite)
	path := strings.TrimPrefix(url, "sqlite:")
	a, db := openArchive(t, url), sqltest.OpenDB(t, url)
	require.NoError(t, a.Put(t.Context(), newRanking(marchRanking, 1), paginate(newRankedRows("ada", "secret"))))
	reader := testutil.Must(db.BeginTx(t.Context(), nil))
	require.NoError(t, reader.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM laurel_rows").Scan(new(int)))
	testutil.Must(a.Erase(t.Context(), "secret"))
	require.NoError(t, a.Close())
	require.NoError(t, reader.Rollback())
	require.NotZero(t, countErasedValues(path))

	require.NoError(t, openArchive(t, url).Ping(t.Context()))
	testutil.WaitUntil(t, "the files lack the member", func() bool { return countErasedValues(path) == 0 })
}
