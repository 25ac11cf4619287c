package archive_test

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

var (
	marchRanking = store.RankingID{BoardID: "b1", Period: "2026-03"}
	noon         = time.Date(2026, 3, 2, 12, 0, 0, 123456000, time.UTC)
	// confusableMembers are members that some collation, encoding or quoting would merge or corrupt.
	confusableMembers = []string{"bob", "Bob", "bob ", "bób", "😀", "😁", `o'b\"?{now}`, strings.Repeat("é", 256), strings.Repeat("é", 255) + "è"}
)

func openArchive(tb testing.TB, url string) *archive.SQL {
	tb.Helper()
	a, err := archive.Open(tb.Context(), url)
	require.NoError(tb, err)
	tb.Cleanup(func() { a.Close() })
	return a
}

// queryLines returns the result rows of query, each as its cells joined by "|".
func queryLines(tb testing.TB, db *sql.DB, query string) (lines []string) {
	tb.Helper()
	rows, err := db.QueryContext(tb.Context(), query)
	require.NoError(tb, err)
	defer rows.Close()
	cells := make([]any, len(testutil.Must(rows.Columns())))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for rows.Next() {
		require.NoError(tb, rows.Scan(cells...))
		var texts []string
		for _, cell := range cells {
			texts = append(texts, cell.(*sql.NullString).String)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	require.NoError(tb, rows.Err())
	return lines
}

func countRows(tb testing.TB, db *sql.DB, from string) (n int) {
	tb.Helper()
	require.NoError(tb, db.QueryRowContext(tb.Context(), "SELECT COUNT(*) FROM "+from).Scan(&n))
	return n
}

func execStatements(tb testing.TB, db *sql.DB, statements ...string) {
	tb.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(tb.Context(), statement)
		require.NoError(tb, err)
	}
}

func paginate[T any](items []T) iter.Seq2[[]T, error] { return paginateWithHook(items, nil, nil) }

// paginateWithHook yields first in pages, calls between, and then yields second with the error of between.
func paginateWithHook[T any](first []T, between func() error, second []T) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for page := range slices.Chunk(first, 700) {
			if !yield(page, nil) {
				return
			}
		}
		if between != nil {
			yield(second, between())
		}
	}
}

func newRanking(id store.RankingID, revision uint64) store.ArchivedRanking {
	return store.ArchivedRanking{
		RankingID: id, Board: "points", Start: noon, Revision: revision,
		Table: store.Table{Name: "t", Ordered: true, OrderLen: 4, TieLen: 4},
	}
}

// newRankedRows returns untied rows in the order of members.
func newRankedRows(members ...string) []store.ArchivedRow {
	rows := make([]store.ArchivedRow, len(members))
	for i, member := range members {
		rows[i] = store.ArchivedRow{
			Row:  store.Row{Key: []byte(member), Value: binary.BigEndian.AppendUint32(nil, uint32(i))},
			Rank: i + 1, Score: fmt.Sprint(len(members) - i), Time: noon,
		}
	}
	return rows
}

// generateMembers returns n distinct members in unsorted order.
func generateMembers(prefix string, n int) []string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprint(prefix, uint32(i)*2654435761)
	}
	return members
}

// listStoredMembers returns the members of a copy, with "*" before each hidden member.
func listStoredMembers(tb testing.TB, a *archive.SQL, id store.RankingID) (members []string) {
	tb.Helper()
	for page, err := range a.Rows(tb.Context(), id) {
		require.NoError(tb, err)
		for _, row := range page {
			if row.Hidden {
				row.Key = append([]byte("*"), row.Key...)
			}
			members = append(members, string(row.Key))
		}
	}
	return members
}

// parseDriverTime parses a time in the text format of any of the drivers.
func parseDriverTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Parse(time.DateTime, text)
	}
	return t.UTC(), nil
}
