package archive_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

func TestRead_MatchesModel(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		for seed, layout := range []struct {
			rows, orderLen, tieLen int
			distinct               bool
		}{{0, 2, 1, true}, {60, 4, 3, true}, {120, 3, 2, false}, {25, 2, 1, true}, {12, 0, 0, true}} {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			r := newRanking(store.RankingID{BoardID: fmt.Sprint("b", seed), Period: "all", Scope: "jp"}, 1)
			r.Board, r.Table.OrderLen, r.Table.TieLen, r.Table.Distinct = r.BoardID, layout.orderLen, layout.tieLen, layout.distinct
			model := storetest.NewModel(r.Table)
			members := append(slices.Clone(confusableMembers), generateMembers("m", layout.rows)...)[:layout.rows]
			for _, member := range members {
				model.Set(member, storetest.RandomBytes(random, layout.orderLen+1+random.IntN(3)))
			}
			require.NoError(t, a.Put(ctx, r, paginate(rankModelRows(model, r.Table))))

			compareWithModel := func() {
				t.Helper()
				queries := make([]store.Query, 80)
				for i := range queries {
					queries[i] = model.RandomQuery(random)
					table := r.Table
					table.Distinct = table.Distinct && i%4 > 0
					queries[i].Table = &table
				}
				for _, member := range members {
					queries = append(queries, store.Query{Table: &r.Table, Seek: store.SeekKey, Key: member, Ahead: true})
				}
				var reply store.Reply
				for len(queries) > 0 {
					batch := queries[:min(len(queries), 1+random.IntN(30))]
					require.NoError(t, a.Read(ctx, r.RankingID, batch, &reply))
					require.Len(t, reply.Windows, len(batch))
					for i := range batch {
						require.NoError(t, model.CheckWindow(&batch[i], reply.Windows[i]))
					}
					queries = queries[len(batch):]
				}
				var expected []string
				for i, row := range rankModelRows(model, r.Table) {
					expected = append(expected, fmt.Sprintf("%d|%d|%s", i+1, row.Rank, row.Key))
				}
				require.Equal(t, expected, queryLines(t, db, "SELECT position, place, member FROM laurel_history WHERE board = '"+r.Board+"' ORDER BY position"))
			}
			compareWithModel()
			hidden := map[string][]byte{}
			for _, rarity := range []int{10, 2, 1} {
				for _, row := range model.Rows() {
					member := string(row.Key)
					switch random.IntN(3 * rarity) {
					case 0:
						require.Equal(t, "all", testutil.Must(a.Erase(ctx, member))[0].Period)
					case 1, 2:
						require.Equal(t, []store.RankingID{r.RankingID}, testutil.Must(a.Hide(ctx, r.BoardID, member, true)))
						hidden[member] = row.Value
					default:
						continue
					}
					model.Set(member, nil)
				}
				compareWithModel()
			}
			for member, value := range hidden {
				testutil.Must(a.Hide(ctx, r.BoardID, member, false))
				model.Set(member, value)
			}
			compareWithModel()
		}
	})
}

// rankModelRows returns the model's rows with dense ranks if table.Distinct is set, and shared ranks otherwise.
func rankModelRows(model *storetest.Model, table store.Table) (rows []store.ArchivedRow) {
	rank := 0
	for i, row := range model.Rows() {
		if i == 0 || !slices.Equal(row.Value[:table.TieLen], rows[i-1].Value[:table.TieLen]) {
			if rank++; !table.Distinct {
				rank = i + 1
			}
		}
		rows = append(rows, store.ArchivedRow{Row: row, Rank: rank, Score: "1", Time: noon})
	}
	return rows
}

func TestRead_AcceptsTenThousandQueries(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, members, r := openArchive(t, url), generateMembers("m", 10_000), newRanking(marchRanking, 1)
		require.NoError(t, a.Put(t.Context(), r, paginate(newRankedRows(members...))))
		require.Equal(t, members, listStoredMembers(t, a, marchRanking))

		var queries []store.Query
		for _, member := range append([]string{"\xff", "a\x00", strings.Repeat("x", 5000)}, members...) {
			queries = append(queries, store.Query{Table: &r.Table, Seek: store.SeekKey, Key: member, Ahead: true, Count: 1})
		}
		var reply store.Reply
		require.NoError(t, a.Read(t.Context(), marchRanking, queries, &reply))
		for i, w := range reply.Windows {
			require.Equal(t, i >= 3, w.Found)
			if w.Found {
				require.Equal(t, []any{i - 3, i - 3, members[i-3]}, []any{w.Position, w.Ahead, string(w.Rows[0].Key)})
			}
		}
	})
}
