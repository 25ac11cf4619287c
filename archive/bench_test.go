package archive_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

var benchRows = flag.Int("rows", 200_000, "number of rows in the benchmarked ranking")

// BenchmarkArchive shows whether reads use indexes: their cost must not depend on -rows.
func BenchmarkArchive(b *testing.B) {
	members, r := generateMembers("player", *benchRows), newRanking(marchRanking, 1)
	rows, deepIndex := newRankedRows(members...), *benchRows*9/10
	friends := make([]store.Query, 1000)
	for i := range friends {
		friends[i] = store.Query{Table: &r.Table, Seek: store.SeekKey, Key: members[i*len(members)/len(friends)], Ahead: true}
	}
	reads := []struct {
		name    string
		queries []store.Query
	}{
		{"rank", friends[900:901]},
		{"deep-page", []store.Query{{Table: &r.Table, Seek: store.SeekStart, From: deepIndex, Count: 100, Ahead: true}}},
		{"sort-key", []store.Query{{Table: &r.Table, Seek: store.SeekSortKey, Order: rows[deepIndex].Value, Ahead: true}}},
		{"1000-friends", friends},
	}
	for _, kind := range sqltest.Kinds {
		b.Run(string(kind), func(b *testing.B) {
			a := openArchive(b, sqltest.NewDatabaseURL(b, kind))
			testutil.Must(a.Hide(b.Context(), marchRanking.BoardID, members[5], true))
			start := time.Now()
			require.NoError(b, a.Put(b.Context(), r, paginate(rows)))
			rowsPerSecond := float64(len(rows)) / time.Since(start).Seconds()
			for _, read := range reads {
				b.Run(read.name, func(b *testing.B) {
					var reply store.Reply
					for b.Loop() {
						require.NoError(b, a.Read(b.Context(), marchRanking, read.queries, &reply))
					}
					b.ReportMetric(rowsPerSecond, "put-rows/s")
				})
			}
		})
	}
}

// BenchmarkSource reads a table of events, grouped by an indexed integer column.
func BenchmarkSource(b *testing.B) {
	for _, kind := range sqltest.Kinds {
		b.Run(string(kind), func(b *testing.B) {
			url := sqltest.NewDatabaseURL(b, kind)
			db, size := sqltest.OpenDB(b, url), 1
			execStatements(b, db, "CREATE TABLE events (player BIGINT, points INTEGER)", "INSERT INTO events VALUES (0, 1)")
			for ; size < *benchRows; size *= 2 {
				execStatements(b, db, fmt.Sprintf("INSERT INTO events SELECT player + %d, points FROM events WHERE player < %d", size, *benchRows-size))
			}
			execStatements(b, db, "CREATE INDEX by_player ON events (player)")
			s := testutil.Must(archive.OpenSource(url, "SELECT player AS member, SUM(points) AS score FROM events GROUP BY player"))
			defer s.Close()
			b.Run("member", func(b *testing.B) {
				for b.Loop() {
					require.Len(b, testutil.Must(s.Member(b.Context(), laurel.SourceQuery{}, "77")), 1)
				}
			})
			b.Run("rows", func(b *testing.B) {
				for b.Loop() {
					for _, err := range s.Rows(b.Context(), laurel.SourceQuery{}) {
						require.NoError(b, err)
					}
				}
				b.ReportMetric(float64(*benchRows*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		})
	}
}
