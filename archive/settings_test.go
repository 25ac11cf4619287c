package archive_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestNewerSchema_IsRejectedAndNotModified(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		running, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		require.NoError(t, running.Put(ctx, newRanking(marchRanking, 1), paginate(newRankedRows("ada"))))
		execStatements(t, db, "INSERT INTO laurel_schema (version) VALUES (99)")
		lockUses := queryLines(t, db, "SELECT SUM(uses) FROM laurel_locks")
		for _, a := range []*archive.SQL{running, openArchive(t, url)} {
			_, eraseErr := a.Erase(ctx, "ada")
			_, claimErr := a.Claim(ctx, "me")
			for _, err := range []error{a.Ping(ctx), eraseErr, claimErr, a.Delete(ctx, marchRanking), a.Put(ctx, newRanking(marchRanking, 2), paginate(newRankedRows("bob")))} {
				require.ErrorContains(t, err, "laurel_schema is at version 99, but this Laurel supports only up to 1; upgrade Laurel")
			}
		}
		require.Equal(t, lockUses, queryLines(t, db, "SELECT SUM(uses) FROM laurel_locks"))
		require.Equal(t, []string{"ada"}, queryLines(t, db, "SELECT member FROM laurel_history"))
	})
}

func TestPostgres_CommitsSynchronouslyRegardlessOfDefault(t *testing.T) {
	rawURL := sqltest.NewDatabaseURL(t, sqltest.Postgres)
	require.NoError(t, openArchive(t, rawURL).Ping(t.Context()))
	db := sqltest.OpenDB(t, rawURL)
	execStatements(t, db, "ALTER TABLE laurel_hidden ADD synced TEXT DEFAULT current_setting('synchronous_commit')")
	for _, setting := range []string{"off", "remote_apply"} {
		testutil.Must(openArchive(t, withParameter(rawURL, "synchronous_commit", setting)).Hide(t.Context(), "b1", setting, true))
	}
	require.Equal(t, []string{"off|local", "remote_apply|remote_apply"}, queryLines(t, db, "SELECT member, synced FROM laurel_hidden ORDER BY member"))
}

func TestPostgres_SupportsLatin1Database(t *testing.T) {
	rawURL := sqltest.NewDatabaseURL(t, sqltest.Postgres)
	u := testutil.Must(url.Parse(rawURL))
	u.Path += "_latin1"
	execStatements(t, sqltest.OpenDB(t, rawURL), "CREATE DATABASE "+u.Path[1:]+" ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")

	s := openSource(t, u.String(), "SELECT 'b' || chr(246) || 'b' AS member, 1 AS score")
	require.Equal(t, "böb=1", formatScores(readAllRows(t, s, pointsQuery)))
	require.Equal(t, "böb=1", formatScores(s.Member(t.Context(), pointsQuery, "böb")))
	require.Equal(t, "", formatScores(s.Member(t.Context(), pointsQuery, "😀")))

	a := openArchive(t, u.String())
	require.NoError(t, a.Put(t.Context(), newRanking(marchRanking, 1), paginate(newRankedRows(confusableMembers...))))
	require.Equal(t, confusableMembers, listStoredMembers(t, a, marchRanking))
}

func withParameter(rawURL, name, value string) string {
	u := testutil.Must(url.Parse(rawURL))
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+name+"="+value, "&")
	return u.String()
}
