package archive_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

var flushedRanking = laurel.Flushed{Board: "points", Period: laurel.Period{ID: "2026-03"}, Time: noon}

func newEntries(members ...string) []laurel.Entry {
	all := make([]laurel.Entry, len(members))
	for i, member := range members {
		all[i] = laurel.Entry{Rank: i + 1, Member: member, Score: laurel.Int(int64(len(members))), Time: noon}
	}
	return all
}

func TestStandingsAndHistory_ExposeExactValues(t *testing.T) {
	scores := []laurel.Number{
		laurel.Int(math.MaxInt64), laurel.Int(math.MaxInt64 - 1), laurel.Decimal(math.MaxInt64, 9), laurel.Int(100), laurel.Decimal(1999, 2),
		laurel.Int(9), laurel.Decimal(1, 9), laurel.Int(-2), laurel.Int(math.MinInt64),
	}
	const data = `{"a":"\u0000😀","n":12345678901234567890123}`
	all, rows := newEntries(confusableMembers...), newRankedRows(confusableMembers...)
	var expected []string
	for i, score := range scores {
		all[i].Score, all[i].Data, all[i].Values = score, []byte(data), laurel.Values{{Name: "goals", Number: score}}
		rows[i].Score, rows[i].Data, rows[i].Values = score.String(), []byte(data), testutil.Must(all[i].Values.MarshalJSON())
		expected = append(expected, fmt.Sprintf(`points|2026-03||%d|%[1]d|%s|%s|{"goals":%[3]s}|%s`, i+1, confusableMembers[i], score, data))
	}
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db := openArchive(t, url), sqltest.OpenDB(t, url)
		require.NoError(t, a.Flush(t.Context(), flushedRanking, paginate(all)))
		require.NoError(t, a.Put(t.Context(), newRanking(marchRanking, 1), paginate(rows)))
		for _, name := range []string{"laurel_standings", "laurel_history"} {
			require.Equal(t, expected, queryLines(t, db, "SELECT board, period, scope, position, place, member, score_text, column_values, data FROM "+name+" ORDER BY score DESC"))
			require.Equal(t, []string{"1", "5"}, queryLines(t, db, "SELECT position FROM "+name+" WHERE score IN (9223372036854775807, 19.99) ORDER BY position"))
			require.Equal(t, []string{"1"}, queryLines(t, db, "SELECT position FROM "+name+" WHERE member = 'bob'"))
			timeText := queryLines(t, db, "SELECT time FROM "+name)[0]
			require.Equal(t, noon, testutil.Must(parseDriverTime(timeText)))
		}
		require.Equal(t, noon, testutil.Must(parseDriverTime(queryLines(t, db, "SELECT flushed_at FROM laurel_standings")[0])))
		if !strings.HasPrefix(url, "sqlite:") {
			require.Equal(t, []string{"9223372036.854775807"}, queryLines(t, db, "SELECT score FROM laurel_standings WHERE position = 3"))
		}
	})
}

func TestFlush_ReplacesOneRankingAtomically(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		readStandings := func() []string {
			return queryLines(t, db, "SELECT scope, position, member FROM laurel_standings ORDER BY scope, position")
		}
		scoped := flushedRanking
		scoped.Scope = " "
		require.NoError(t, a.Flush(ctx, flushedRanking, paginate(newEntries("a", "b", "c"))))
		require.NoError(t, a.Flush(ctx, scoped, paginate(newEntries("s"))))
		require.NoError(t, a.Flush(ctx, flushedRanking, paginate(newEntries("x", "x", "y"))))
		require.ErrorIs(t, a.Flush(ctx, flushedRanking, paginateWithHook(newEntries("z"), func() error { return errPages }, nil)), errPages)
		require.Equal(t, []string{"|1|x", "|2|y", " |1|s"}, readStandings())
		require.NoError(t, a.Flush(ctx, scoped, paginate(newEntries())))
		require.Equal(t, []string{"|1|x", "|2|y"}, readStandings())

		// Every score of a flush equals its row count, so a mix of two flushes is detectable.
		require.NoError(t, a.Flush(ctx, flushedRanking, paginate(newEntries("only"))))
		var group errgroup.Group
		for n := 300; n < 305; n++ {
			other := openArchive(t, url)
			group.Go(func() error {
				return other.Flush(ctx, flushedRanking, paginate(newEntries(generateMembers("m", n)...)))
			})
		}
		done := make(chan error, 1)
		go func() { done <- group.Wait() }()
		for last := false; !last; {
			last = len(done) > 0
			counts := strings.Split(queryLines(t, db, "SELECT COUNT(*), MIN(score_text), MAX(score_text) FROM laurel_standings")[0], "|")
			require.Equal(t, slices.Repeat(counts[:1], 3), counts)
		}
		require.NoError(t, <-done)
		require.Equal(t, 0, countRows(t, db, "laurel_rows")+countRows(t, db, "laurel_copies"))
	})
}

func TestDeleteStandings_DeletesEarlierFlushesOfOneBoard(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		entries := []laurel.Entry{{Member: "ada", Rank: 1, Score: laurel.Int(1)}}
		for _, flushed := range []laurel.Flushed{
			{Board: "points", Scope: "old", Time: noon.Add(-time.Microsecond)}, {Board: "points", Scope: "new", Time: noon}, {Board: "Points", Scope: "other", Time: noon.Add(-time.Hour)},
		} {
			require.NoError(t, a.Flush(ctx, flushed, paginate(entries)))
		}
		require.NoError(t, a.DeleteStandings(ctx, "points", noon))
		require.Equal(t, []string{"new", "other"}, queryLines(t, db, "SELECT scope FROM laurel_standings ORDER BY scope"))

		deleteAll := func() error { return a.DeleteStandings(ctx, "points", time.Time{}) }
		require.ErrorContains(t, a.Flush(ctx, laurel.Flushed{Board: "points", Time: noon}, paginateWithHook(entries, deleteAll, nil)), "deleted")
		require.Equal(t, []string{"other"}, queryLines(t, db, "SELECT scope FROM laurel_standings"))
	})
}
