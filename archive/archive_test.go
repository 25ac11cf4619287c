package archive_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestOpen_RejectsInvalidURLWithoutLeakingPassword(t *testing.T) {
	for _, url := range []string{
		"", "s3cret", "redis://u:s3cret@127.0.0.1", "sqlite:", "sqlite::memory:", "postgres:u:s3cret@127.0.0.1",
		"postgres://u:s3cret@127.0.0.1:port/db", "postgres://u:1/s3cret@127.0.0.1/db", "postgres://u:1#s3cret@127.0.0.1/db",
		"postgres://u:1?s3cret@127.0.0.1/db", "postgres://u:s3cret%@127.0.0.1/db", "postgres://u:s3cret@127.0.0.1/db?sslmode=maybe",
		"postgresql://127.0.0.1/db?password=s3cret&connect_timeout=soon", "mysql://u:s3cret@127.0.0.1", "mysql://u:s3cret@tcp(127.0.0.1:1)/db",
		"mysql://u:s3cret@127.0.0.1/db?timeout=soon", "mysql://u@127.0.0.1/db?password=s3cret", "mysql://u:s3cret@127.0.0.1/db?strict=true",
	} {
		_, err := archive.Open(t.Context(), url)
		require.Error(t, err, url)
		require.NotContains(t, err.Error(), "s3cret", url)
	}
}

func TestSQLiteFile_IsPrivateAndCreatedOnFirstUse(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	path := filepath.Join(dir, "my boards?mode=memory#1%41.db")
	unused := openArchive(t, "sqlite:"+path)
	require.NoError(t, unused.Close())
	require.ErrorContains(t, unused.Ping(ctx), "closed")
	require.Empty(t, testutil.Must(os.ReadDir(dir)))

	a := openArchive(t, "sqlite:"+path)
	require.True(t, a.IsFile())
	require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(newRankedRows("ada", "forget-me"))))
	copyPath := filepath.Join(dir, "it's a copy?.db")
	require.NoError(t, a.CopyTo(ctx, copyPath))
	require.ErrorIs(t, a.CopyTo(ctx, copyPath), fs.ErrExist)
	for _, name := range []string{path, path + "-wal", path + "-shm", copyPath} {
		require.Equal(t, fs.FileMode(0o600), testutil.Must(os.Stat(name)).Mode().Perm())
	}
	require.Equal(t, []string{"ada", "forget-me"}, listStoredMembers(t, openArchive(t, "sqlite:"+copyPath), marchRanking))

	testutil.Must(a.Erase(ctx, "forget-me"))
	require.NoError(t, a.Close())
	content := testutil.Must(os.ReadFile(path))
	require.True(t, bytes.Contains(content, []byte("ada")), "the file lacks a stored member")
	require.False(t, bytes.Contains(content, []byte("forget-me")), "the file still contains an erased member")
}

func TestClaim_ConcurrentCallersAgreeOnOneOwner(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		owners := make([]string, 6)
		var group errgroup.Group
		for i := range owners {
			a := openArchive(t, url)
			group.Go(func() (err error) {
				owners[i], err = a.Claim(t.Context(), fmt.Sprint("store", i))
				return err
			})
		}
		require.NoError(t, group.Wait())
		require.Equal(t, []string{testutil.Must(openArchive(t, url).Owner(t.Context()))}, slices.Compact(owners))
		require.True(t, strings.HasPrefix(owners[0], "store"))

		db := sqltest.OpenDB(t, url)
		if strings.HasPrefix(url, "mysql:") {
			execStatements(t, db, "DELETE FROM laurel_schema") // simulates a crash before the migration's last statement
			require.NoError(t, openArchive(t, url).Ping(t.Context()))
		}
		require.Equal(t, []string{"1"}, queryLines(t, db, "SELECT version FROM laurel_schema"))
	})
}

func TestSQL_RecoversFromUnreachableOrStalledServer(t *testing.T) {
	sqltest.ForEachServer(t, func(t *testing.T, directURL string) {
		url, proxy := sqltest.NewProxiedURL(t, directURL)
		proxy.PartitionAll()
		a, ctx := openArchive(t, url), t.Context()
		require.ErrorContains(t, a.Ping(ctx), proxy.Addr)
		err := openArchive(t, strings.Replace(url, "@", ":s3cret@", 1)).Ping(ctx)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "s3cret")
		proxy.EndPartition()
		require.Equal(t, "", testutil.Must(a.Owner(ctx)))
		require.False(t, a.IsFile())
		require.ErrorContains(t, a.CopyTo(ctx, filepath.Join(t.TempDir(), "copy")), "only a SQLite")

		// Idle connections that were broken in the meantime must not fail a call.
		proxy.PartitionAll()
		proxy.EndPartition()
		require.Equal(t, "me", testutil.Must(a.Claim(ctx, "me")))

		release := proxy.HoldRequest([]byte("laurel_hidden"))
		shortCtx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		_, err = a.Hide(shortCtx, "b1", "bob", true)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		release()
		testutil.Must(a.Hide(ctx, "b1", "bob", true))
	})
}
