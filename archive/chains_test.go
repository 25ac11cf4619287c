package archive_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store"
)

func readSegments(t *testing.T, a *archive.SQL, id string) (all [][]byte) {
	t.Helper()
	for segment, err := range a.Segments(t.Context(), id) {
		require.NoError(t, err)
		all = append(all, segment.Data)
	}
	slices.Reverse(all)
	return all
}

func TestBackupChains_SaveReplaceRewriteAndDelete(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, db, ctx := openArchive(t, url), sqltest.OpenDB(t, url), t.Context()
		requireConflict := func(chain store.Chain, step int) {
			t.Helper()
			chain.Step = step
			require.ErrorIs(t, a.SaveChain(ctx, chain, [][]byte{{1}}), store.ErrConflict)
		}
		old := store.Chain{
			ID: "z", Shard: "s", State: store.ChainCurrent, Step: 1, Position: store.Position{Seq: math.MaxUint64, Mark: 1 << 63},
			Version: math.MaxUint64 - 1, SnapshotBytes: math.MaxInt64, LogBytes: 7, Started: noon, Saved: noon.Add(time.Microsecond),
		}
		data := [][]byte{bytes.Repeat([]byte{0, '\'', '\\', 0xff}, 1<<18)}
		for i := range 70 {
			data = append(data, fmt.Append(nil, i))
		}
		requireConflict(old, 2)
		require.NoError(t, a.SaveChain(ctx, old, data[:40]))
		requireConflict(old, 1)
		requireConflict(old, 3)
		old.Step++
		require.NoError(t, a.SaveChain(ctx, old, data[40:]))
		require.Equal(t, data, readSegments(t, a, "z"))

		next := store.Chain{ID: "Z", Shard: "s", State: store.ChainBuilding, Step: 1, Started: noon.Add(time.Second)}
		otherShard := store.Chain{ID: "a", Shard: "other", State: store.ChainCurrent, Step: 1, Started: noon.Add(time.Hour)}
		require.NoError(t, a.SaveChain(ctx, otherShard, nil))
		require.NoError(t, a.SaveChain(ctx, next, nil))
		require.Nil(t, readSegments(t, a, "Z"))
		require.Equal(t, []store.Chain{old, next}, testutil.Must(a.Chains(ctx, "s")))
		next.State = store.ChainCurrent
		requireConflict(next, 3)
		require.Equal(t, old, testutil.Must(a.Chains(ctx, "s"))[0])
		next.Step++
		require.NoError(t, a.SaveChain(ctx, next, data[1:2]))
		requireConflict(old, 3)
		old.State = store.ChainReplaced
		require.Equal(t, []store.Chain{old, next, otherShard}, testutil.Must(a.Chains(ctx, "")))

		for segment, err := range a.Segments(ctx, "Z") {
			require.NoError(t, err)
			require.NoError(t, a.RewriteSegment(ctx, "Z", store.Segment{Number: segment.Number, Data: []byte("new")}))
			require.NoError(t, a.RewriteSegment(ctx, "Z", store.Segment{Number: segment.Number + 1, Data: []byte("absent")}))
		}
		require.Equal(t, [][]byte{[]byte("new")}, readSegments(t, a, "Z"))

		var err error
		for _, err = range a.Segments(ctx, "z") {
			require.NoError(t, a.DeleteChain(ctx, "z"))
		}
		require.ErrorContains(t, err, "deleted")
		requireConflict(old, 3)
		require.Equal(t, 1, countRows(t, db, "laurel_segments"))

		execStatements(t, db, "UPDATE laurel_chains SET state = 'deleted' WHERE id = 'Z'") // simulates a crash during a deletion
		require.Equal(t, []store.Chain{otherShard}, testutil.Must(a.Chains(ctx, "")))
		require.NoError(t, a.DeleteChain(ctx, "a"))
		require.Equal(t, 0, countRows(t, db, "laurel_segments")+countRows(t, db, "laurel_chains"))
	})
}

func TestSaveChain_OneConcurrentSaveWins(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		writers := []*archive.SQL{openArchive(t, url), openArchive(t, url), openArchive(t, url), openArchive(t, url)}
		saveConcurrently := func(step int, id func(writerIndex int) string) (successCount int) {
			results := make(chan error, len(writers))
			for i, a := range writers {
				go func() {
					results <- a.SaveChain(t.Context(), store.Chain{ID: id(i), Shard: "s", State: store.ChainCurrent, Step: step}, [][]byte{{1}})
				}()
			}
			for range writers {
				if err := <-results; !errors.Is(err, store.ErrConflict) {
					require.NoError(t, err)
					successCount++
				}
			}
			return successCount
		}
		for step := 1; step <= 5; step++ {
			require.Equal(t, 1, saveConcurrently(step, func(int) string { return "one" }))
		}
		require.Len(t, readSegments(t, writers[0], "one"), 5)
		require.Equal(t, len(writers), saveConcurrently(1, func(i int) string { return fmt.Sprint("own", i) }))
		require.Equal(t, 1, countRows(t, sqltest.OpenDB(t, url), "laurel_chains WHERE state = 'current'"))
	})
}
