package archive_test

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

// requireWorkingArchive runs every kind of statement on a, and leaves confusableMembers[1:] in marchRanking.
func requireWorkingArchive(t *testing.T, a *archive.SQL) {
	t.Helper()
	ctx := t.Context()
	require.Equal(t, "me", testutil.Must(a.Claim(ctx, "me")))
	members := generateMembers("m", 450)
	require.NoError(t, a.Put(ctx, newRanking(marchRanking, 1), paginate(newRankedRows(members...))))
	require.Equal(t, members, listStoredMembers(t, a, marchRanking))
	require.NoError(t, a.Put(ctx, newRanking(marchRanking, 2), paginate(newRankedRows(confusableMembers...))))
	require.NoError(t, a.Flush(ctx, laurel.Flushed{Board: "points", Time: noon}, paginate([]laurel.Entry{{Member: "bob", Rank: 1, Score: laurel.Int(1)}})))
	require.Len(t, testutil.Must(a.Hide(ctx, "b1", "bob", true)), 1)
	require.Len(t, testutil.Must(a.Erase(ctx, "bob")), 1)
	require.Equal(t, confusableMembers[1:], listStoredMembers(t, a, marchRanking))
	var reply store.Reply
	require.NoError(t, a.Read(ctx, marchRanking, []store.Query{{Seek: store.SeekKey, Key: "Bob", Count: 5}}, &reply))
	require.Len(t, reply.Windows[0].Rows, 5)
	require.NoError(t, a.SaveChain(ctx, store.Chain{ID: "c1", Shard: "s", State: store.ChainCurrent, Step: 1}, [][]byte{{0}, {'\\'}, {'\''}}))
	for _, err := range a.Segments(ctx, "c1") {
		require.NoError(t, err)
	}
	require.NoError(t, a.DeleteChain(ctx, "c1"))
	require.NoError(t, a.DeleteBoard(ctx, "b2"))
	require.NoError(t, a.DeleteStandings(ctx, "points", time.Time{}))
}

func TestSession_OverridesServerDefaults(t *testing.T) {
	sqltest.ForEachServer(t, func(t *testing.T, directURL string) {
		db, rawURL := sqltest.OpenDB(t, directURL), directURL
		execStatements(t, db, "CREATE TABLE t (id CHAR(8), n FLOAT4)", "INSERT INTO t VALUES ('ada', 1234567), ('bób', 2), ('eve', 3)")
		query := "SELECT id AS member, n AS score, CONCAT('{\"ids\":\"', (SELECT GROUP_CONCAT(id ORDER BY id) FROM t WHERE SLEEP(0.1) = 0), '\"}') AS data FROM t"
		// The driver applies URL parameters as session variables, which has the effect of a global default.
		settings := []string{
			"sql_select_limit=2", "sql_safe_updates=1", "max_join_size=1", "sql_auto_is_null=1", "autocommit=0", "completion_type=CHAIN",
			"group_concat_max_len=4", "time_zone='-03:00'",
		}
		switch sqltest.KindOf(t) {
		case sqltest.Postgres:
			query = "SELECT id AS member, CAST(n AS TEXT) AS score, json_build_object('ids', (SELECT string_agg(id, ',' ORDER BY id) FROM t, pg_sleep(0.3))) AS data FROM t"
			settings = nil
			for _, setting := range []string{
				"statement_timeout = 250", "lock_timeout = 1", "extra_float_digits = -3", "DateStyle = German",
				"default_transaction_isolation = serializable", "standard_conforming_strings = off", "bytea_output = escape",
			} {
				execStatements(t, db, "ALTER DATABASE "+testutil.Must(url.Parse(directURL)).Path[1:]+" SET "+setting)
			}
		case sqltest.MariaDB:
			settings = append(settings, "max_statement_time=0.25", "tx_read_only=1", "sql_mode='ANSI,EMPTY_STRING_IS_NULL,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'")
		case sqltest.MySQL:
			settings = append(settings, "max_execution_time=250", "transaction_read_only=1", "sql_mode='ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'")
		}
		for _, setting := range settings {
			name, value, _ := strings.Cut(setting, "=")
			rawURL = withParameter(rawURL, name, url.QueryEscape(value))
		}
		requireWorkingArchive(t, openArchive(t, rawURL))
		require.Equal(t, confusableMembers[1:], queryLines(t, db, "SELECT member FROM laurel_history ORDER BY position"))

		if sqltest.KindOf(t) == sqltest.Postgres {
			rawURL = withParameter(rawURL, "client_encoding", "WIN1252")
		}
		rows, err := readAllRows(t, openSource(t, rawURL, query), pointsQuery)
		require.Equal(t, "ada=1234567,bób=2,eve=3", formatScores(rows, err))
		require.Contains(t, string(rows[0].Data), `"ada,bób,eve"`)
	})
}

func TestPgBouncer_SupportsTransactionMode(t *testing.T) {
	directURL := sqltest.NewDatabaseURL(t, sqltest.Postgres)
	db := sqltest.OpenDB(t, directURL)
	execStatements(t, db, "CREATE SCHEMA boards")
	pooledURL := sqltest.NewPgBouncerURL(t, directURL)
	rawURL := withParameter(pooledURL, "search_path", "boards")

	// There are more clients than sessions, and all of them migrate and take the same locks.
	var group errgroup.Group
	for i := range 6 {
		a := openArchive(t, rawURL)
		group.Go(func() error {
			ranking := newRanking(store.RankingID{BoardID: "b2", Period: fmt.Sprint(i)}, 1)
			return a.Put(t.Context(), ranking, paginate(newRankedRows("ada", "eve")))
		})
	}
	require.NoError(t, group.Wait())
	require.Equal(t, 12, countRows(t, db, "boards.laurel_history"))
	requireWorkingArchive(t, openArchive(t, rawURL))
	for range 4 {
		s := openSource(t, rawURL, "SELECT member, score FROM laurel_history")
		require.Equal(t, "Bob=8", formatScores(s.Member(t.Context(), pointsQuery, "Bob")))
		require.Len(t, testutil.Must(readAllRows(t, s, pointsQuery)), len(confusableMembers)-1)
	}

	// The pooler's other clients inherit no lock and no setting.
	require.Zero(t, countRows(t, db, "pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()"))
	const settings = "SELECT current_setting('search_path'), current_setting('TimeZone'), current_setting('idle_in_transaction_session_timeout')"
	require.Equal(t, queryLines(t, db, settings), queryLines(t, sqltest.OpenDB(t, withParameter(pooledURL, "default_query_exec_mode", "exec")), settings))
}

func TestDocumentedPrivileges_AreSufficient(t *testing.T) {
	manual := string(testutil.Must(os.ReadFile("../docs/sql.md")))
	sqltest.ForEachServer(t, func(t *testing.T, adminURL string) {
		u, db := testutil.Must(url.Parse(adminURL)), sqltest.OpenDB(t, adminURL)
		name := u.Path[1:]
		pattern := `GRANT [A-Z, ]+ ON boards\.\* TO laurel`
		if sqltest.KindOf(t) == sqltest.Postgres {
			pattern = `GRANT [A-Z, ]+ ON SCHEMA public TO laurel`
		}
		grant := regexp.MustCompile(pattern).FindString(manual)
		require.NotEmpty(t, grant)
		execStatements(t, db, "CREATE USER "+name, strings.NewReplacer("boards", name, "laurel", name).Replace(grant))
		u.User = url.User(name)
		requireWorkingArchive(t, openArchive(t, u.String()))
	})
}
