package archive_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

var pointsQuery = laurel.SourceQuery{Board: "points", Spec: laurel.Spec{Decimals: 2, Timezone: "Asia/Tokyo"}, PageSize: 2}

func openSource(t *testing.T, url, query string) *archive.Source {
	t.Helper()
	s, err := archive.OpenSource(url, query)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func readAllRows(t *testing.T, s *archive.Source, q laurel.SourceQuery) (rows []laurel.SourceRow, err error) {
	t.Helper()
	for page, err := range s.Rows(t.Context(), q) {
		if err != nil {
			return nil, err
		}
		require.LessOrEqual(t, len(page), q.PageSize)
		rows = append(rows, page...)
	}
	slices.SortFunc(rows, func(a, b laurel.SourceRow) int { return strings.Compare(a.Member, b.Member) })
	return rows, nil
}

// formatScores formats each row as "member=score", or as "member!" if the row is invalid.
func formatScores(rows []laurel.SourceRow, err error) string {
	var all []string
	for _, row := range testutil.Must(rows, err) {
		if row.Err != nil {
			all = append(all, row.Member+"!")
		} else {
			all = append(all, row.Member+"="+row.Score.String())
		}
	}
	return strings.Join(all, ",")
}

func TestSource_DecodesRows(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		ctx := t.Context()
		execStatements(t, sqltest.OpenDB(t, url),
			"CREATE TABLE t (who VARCHAR(20), n INTEGER, b VARCHAR(20), p VARCHAR(20), s VARCHAR(20), d TEXT)",
			`INSERT INTO t VALUES ('bob', 1, 'points', '2026-03', 'jp', '{"a":1}'), ('Bob', 2, 'points', NULL, NULL, NULL),
			('bob ', 3, NULL, NULL, NULL, NULL), ('😀', 4, 'points', NULL, NULL, NULL), ('bob', NULL, 'Points', NULL, NULL, NULL),
			('none', NULL, 'points', NULL, NULL, NULL), (NULL, 5, 'points', NULL, NULL, NULL), ('list', 6, 'points', NULL, NULL, '[1]')`)
		s := openSource(t, url, `SELECT who AS "Member", n AS SCORE, b AS board, p AS period, s AS scope, d AS data, '; -- ?' AS other FROM t; -- that's all`)
		require.Equal(t, "!,Bob=2,bob=1,bob =3,list!,none!,😀=4", formatScores(readAllRows(t, s, pointsQuery)))
		require.Equal(t, []string{"Points", "points"}, testutil.Must(s.Boards(ctx)))
		require.Equal(t, []laurel.SourceRow{
			{Board: "points", Period: "2026-03", Scope: new("jp"), Member: "bob", Score: laurel.Int(1), Data: []byte(`{"a":1}`)},
		}, testutil.Must(s.Member(ctx, pointsQuery, "bob")))

		require.Equal(t, []laurel.SourceRow{
			{Board: "points", Scope: new(""), Member: "Bob", Score: laurel.Int(2), Data: []byte("null")},
		}, testutil.Must(s.Member(ctx, pointsQuery, "Bob")))

		require.Equal(t, "😀=4", formatScores(s.Member(ctx, pointsQuery, "😀")))
		for _, absentMember := range []string{"BOB", "😁", "' OR ''='", "\xff"} {
			require.Equal(t, "", formatScores(s.Member(ctx, pointsQuery, absentMember)))
		}
		for range 20 { // more iterations than pooled connections
			for _, err := range s.Rows(ctx, pointsQuery) {
				require.NoError(t, err)
				break
			}
		}

		race := laurel.SourceQuery{Board: "race", Spec: laurel.Spec{Columns: []laurel.Column{{Name: "laps"}, {Name: "time", Decimals: new(1)}}}}
		s = openSource(t, url, "SELECT who AS member, n AS Laps, 61.5 AS time FROM t -- no end")
		require.Equal(t, []laurel.SourceRow{
			{Member: "Bob", Values: map[string]laurel.Number{"laps": laurel.Int(2), "time": laurel.Decimal(615, 1)}},
		}, testutil.Must(s.Member(ctx, race, "Bob")))

		_, err := readAllRows(t, s, pointsQuery)
		require.ErrorContains(t, err, `no column "score", only "member", `)
		_, err = s.Boards(ctx)
		require.ErrorContains(t, err, `no column "board"`)
	})
}

func TestSource_MatchesMembersOfEveryColumnType(t *testing.T) {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		types := [][2]string{{"BIGINT", "9007199254740993"}, {"SMALLINT", "7"}, {"DECIMAL(10,0)", "7"}, {"CHAR(8)", "ada"}, {"VARCHAR(8)", "007"}}
		switch sqltest.KindOf(t) {
		case sqltest.Postgres:
			types = append(types, [2]string{"UUID", uuid}, [2]string{"BYTEA", "ada"}, [2]string{"INET", "10.0.0.0/8"})
		case sqltest.MariaDB, sqltest.MySQL:
			types = append(types, [2]string{"BIGINT UNSIGNED", "18446744073709551615"}, [2]string{"VARCHAR(8) CHARACTER SET latin1", "é"})
		}
		db := sqltest.OpenDB(t, url)
		for i, testCase := range types {
			execStatements(t, db, fmt.Sprintf("CREATE TABLE t%d (id %s PRIMARY KEY)", i, testCase[0]), fmt.Sprintf("INSERT INTO t%d VALUES ('%s')", i, testCase[1]))
			s := openSource(t, url, fmt.Sprintf("SELECT id AS member, COUNT(*) AS score FROM t%d GROUP BY id", i))
			require.Equal(t, testCase[1]+"=1", formatScores(readAllRows(t, s, pointsQuery)))
			require.Equal(t, testCase[1]+"=1", formatScores(s.Member(t.Context(), pointsQuery, testCase[1])))
			for _, absentMember := range []string{"0" + testCase[1], testCase[1] + " ", testCase[1] + "x", "9007199254740992", "99999999999999999999999", "😀", "7 OR 1"} {
				require.Equal(t, "", formatScores(s.Member(t.Context(), pointsQuery, absentMember)))
			}
		}
		s := openSource(t, url, "SELECT CONCAT('é', id) AS member, 1 AS score FROM t1")
		require.Equal(t, "é7=1", formatScores(s.Member(t.Context(), pointsQuery, "é7")))
	})
}

func TestSource_ConvertsNumbersAndTimes(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		db, tableCount := sqltest.OpenDB(t, url), 0
		readValue := func(column, kind, value string) laurel.SourceRow {
			tableCount++
			execStatements(t, db, fmt.Sprintf("CREATE TABLE t%d (v %s)", tableCount, kind), fmt.Sprintf("INSERT INTO t%d VALUES (%s)", tableCount, value))
			if column == "time" {
				column += ", 1 AS score"
			}
			s := openSource(t, url, fmt.Sprintf("SELECT 'm' AS member, v AS %s FROM t%d", column, tableCount))
			defer s.Close()
			rows := testutil.Must(readAllRows(t, s, pointsQuery))
			require.Equal(t, rows, testutil.Must(s.Member(t.Context(), pointsQuery, "m")))
			return rows[0]
		}
		const double = "DOUBLE PRECISION"
		numbers := [][3]string{
			{"BIGINT", "9223372036854775807", "=9223372036854775807"}, {"DECIMAL(20,6)", "19.99", "=19.99"},
			{"TEXT", "'92233720368547758.07'", "=92233720368547758.07"}, {"FLOAT4", "19.99", "=19.99"},
			{"FLOAT4", "1234567", "=1234567"}, {"FLOAT4", "12345.67", "=12345.67"}, {"FLOAT4", "1073741824", "=1073741824"},
			{double, "0.30000000000000004", "=0.3"}, {double, "-5.551115123125783e-17", "=0"}, {double, "123456789.11999989", "=123456789.12"},
			{double, "0.301", "!"}, {double, "1000000000000.125", "!"}, {double, "1e30", "!"}, {"TEXT", "'0.30000000000000004'", "!"}, {"TEXT", "'many'", "!"},
		}
		wall, instant := "DATETIME(6)", [3]string{"TIMESTAMP(6) NULL", "'2026-03-02 12:00:00.123456'"}
		switch sqltest.KindOf(t) {
		case sqltest.SQLite:
			wall, instant = "DATETIME", [3]string{"DATETIME", "'2026-03-02T12:00:00.123456Z'"}
			numbers = append(numbers, [3]string{"FLOAT", "123456789.12", "=123456789.12"})
		case sqltest.Postgres:
			wall, instant = "TIMESTAMP", [3]string{"TIMESTAMPTZ", "'2026-03-02 13:00:00.123456+01'"}
			numbers = append(numbers, [3]string{"NUMERIC", "'NaN'", "!"}, [3]string{double, "'Infinity'", "!"})
		default:
			db.SetMaxOpenConns(1)
			execStatements(t, db, "SET time_zone = '+00:00'")
		}
		for _, testCase := range numbers {
			require.Equal(t, "m"+testCase[2], formatScores([]laurel.SourceRow{readValue("score", testCase[0], testCase[1])}, nil))
		}
		for _, testCase := range [][3]string{
			instant, {wall, "'2026-03-02 21:00:00.123456'"}, {"TEXT", "'2026-03-02T21:00:00.123456'"}, {"TEXT", "'2026-03-02T07:00:00.123456-05:00'"},
			{"TEXT", "'2026-03-02 13:00:00.123456 +0100 CET m=+0.1'"}, {double, "1772452800.123456"},
		} {
			require.Equal(t, noon, readValue("time", testCase[0], testCase[1]).Time)
		}
		require.Equal(t, noon.Truncate(time.Second), readValue("time", "BIGINT", "1772452800").Time)
		require.Equal(t, time.Date(2026, 3, 1, 15, 0, 0, 0, time.UTC), readValue("time", "DATE", "'2026-03-02'").Time)
		require.Equal(t, laurel.SourceRow{Member: "m", Score: laurel.Int(1)}, readValue("time", wall, "NULL"))
		require.ErrorContains(t, readValue("time", "BIGINT", "1772452800000").Err, "Unix seconds")
		require.ErrorContains(t, readValue("time", "TEXT", "'2026-02-30'").Err, "is not a time")
	})
}

func TestSource_SkippedMidnightStaysInSameDay(t *testing.T) {
	url := sqltest.NewDatabaseURL(t, sqltest.SQLite)
	execStatements(t, sqltest.OpenDB(t, url), "CREATE TABLE t (v)")
	s := openSource(t, url, "SELECT 'm' AS member, 1 AS score, '2025-09-07' AS time")
	rows := testutil.Must(s.Member(t.Context(), laurel.SourceQuery{Spec: laurel.Spec{Timezone: "America/Santiago"}}, "m"))
	require.Equal(t, time.Date(2025, 9, 7, 4, 0, 0, 0, time.UTC), rows[0].Time)
}

func TestSource_NeverWrites(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		db := sqltest.OpenDB(t, url)
		execStatements(t, db, "CREATE TABLE t (member VARCHAR(9), score INTEGER)", "INSERT INTO t VALUES ('ada', 1)")
		queries := []string{"DELETE FROM t RETURNING member, score", "DROP TABLE t", "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d"}
		switch sqltest.KindOf(t) {
		case sqltest.Postgres:
			execStatements(t, db, "CREATE TABLE log (n INTEGER)", "CREATE FUNCTION note() RETURNS INTEGER AS 'INSERT INTO log VALUES (1) RETURNING 1' LANGUAGE SQL")
			queries = append(queries, "SELECT member, note() AS score FROM t")
		case sqltest.MariaDB, sqltest.MySQL:
			execStatements(t, db, "CREATE TABLE log (n INTEGER)", "CREATE FUNCTION note() RETURNS INTEGER BEGIN INSERT INTO log VALUES (1); RETURN 1; END")
			queries = append(queries, "SELECT member, note() AS score FROM t")
		}
		for _, query := range queries {
			s := openSource(t, url, query)
			_, rowsErr := readAllRows(t, s, pointsQuery)
			require.Error(t, rowsErr, query)
			_, memberErr := s.Member(t.Context(), pointsQuery, "ada")
			require.Error(t, memberErr, query)
		}
		_, err := archive.OpenSource(url, "SELECT * FROM t; /* and */ DELETE FROM t")
		require.ErrorContains(t, err, "several statements")
		_, err = archive.OpenSource(url, " ;")
		require.ErrorContains(t, err, "empty")
		require.Equal(t, "ada=1", formatScores(readAllRows(t, openSource(t, url, "/* a;b */ WITH w AS (SELECT * FROM t) SELECT * FROM w ORDER BY score;; /* end */"), pointsQuery)))
	})
	_, err := archive.OpenSource("sqlite:"+filepath.Join(t.TempDir(), "missing.db"), "SELECT 1")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestSource_ReportsDisconnectDuringRows(t *testing.T) {
	sqltest.ForEachServer(t, func(t *testing.T, directURL string) {
		url, proxy := sqltest.NewProxiedURL(t, directURL)
		execStatements(t, sqltest.OpenDB(t, directURL), "CREATE TABLE d (n INTEGER)", "INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
		// The result is much larger than the connection's buffers.
		s := openSource(t, url, "SELECT REPEAT('m', 500) AS member, a.n AS score FROM d a, d b, d c, d e, d f, d g")
		var err error
		for _, err = range s.Rows(t.Context(), laurel.SourceQuery{PageSize: 1000}) {
			proxy.PartitionAll()
		}
		require.ErrorContains(t, err, proxy.Addr)
	})
}

func TestSource_ComputedTimesAreExactInBoardZone(t *testing.T) {
	sqltest.ForEachServer(t, func(t *testing.T, url string) {
		query := laurel.SourceQuery{Spec: laurel.Spec{Timezone: "America/New_York"}, PageSize: 10}
		winter, summer := time.Date(2026, 1, 15, 17, 0, 0, 0, time.UTC), time.Date(2026, 7, 15, 16, 0, 0, 0, time.UTC)
		wallType, expressions := "DATETIME", []string{
			"FROM_UNIXTIME(seconds)", "FROM_UNIXTIME(seconds, '%Y-%m-%d %T')", "IF(id = 'summer', wall, FROM_UNIXTIME(seconds))",
			"CONVERT_TZ(FROM_UNIXTIME(seconds), '+00:00', IF(id = 'summer', '-04:00', '-05:00'))",
		}
		if sqltest.KindOf(t) == sqltest.Postgres {
			wallType, expressions = "TIMESTAMP", []string{"CAST(to_timestamp(seconds) AS TIMESTAMP)", "to_char(to_timestamp(seconds), 'YYYY-MM-DD HH24:MI')"}
		}
		execStatements(t, sqltest.OpenDB(t, url), "CREATE TABLE t (id VARCHAR(9), seconds BIGINT, wall "+wallType+")",
			fmt.Sprintf("INSERT INTO t VALUES ('winter', %d, '2026-01-15 12:00:00'), ('summer', %d, '2026-07-15 12:00:00')", winter.Unix(), summer.Unix()))
		for _, expression := range append(expressions, "wall") {
			s := openSource(t, url, "SELECT id AS member, 1 AS score, MAX("+expression+") AS time FROM t GROUP BY id")
			rows := testutil.Must(readAllRows(t, s, query))
			require.Equal(t, []time.Time{summer, winter}, []time.Time{rows[0].Time, rows[1].Time}, expression)
			require.Equal(t, rows[1:], testutil.Must(s.Member(t.Context(), query, "winter")), expression)
		}
	})
}

func TestSource_DoesNotBlockSQLiteWriterWithoutWAL(t *testing.T) {
	url := sqltest.NewDatabaseURL(t, sqltest.SQLite)
	db := sqltest.OpenDB(t, url)
	db.SetMaxOpenConns(1)
	execStatements(t, db, "PRAGMA busy_timeout = 0", "PRAGMA page_size = 512", "CREATE TABLE t (member, score, padding)",
		"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) INSERT INTO t SELECT i, 1, zeroblob(400) FROM n")
	rowCount := 0
	for page, err := range openSource(t, url, "SELECT * FROM t").Rows(t.Context(), laurel.SourceQuery{PageSize: 300}) {
		require.NoError(t, err)
		rowCount += len(page)
		execStatements(t, db, "DELETE FROM t")
	}
	require.Equal(t, 1000, rowCount)
	require.Equal(t, []string{"delete"}, queryLines(t, db, "PRAGMA journal_mode"))
}
