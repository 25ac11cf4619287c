package embedded

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/laurel/laurel/store"
)

func TestBulkLoad_ConcurrentReadsSeeSortedRows(t *testing.T) {
	s := openStore(t, t.TempDir())
	for round := range 6 {
		shard := fmt.Sprint("s", round)
		createShard(t, s, shard)
		loadBatch := func(batch int) {
			var swaps []store.Swap
			for i := range bulkLoadThreshold {
				swaps = append(swaps, store.Swap{Table: rankedTable, Key: fmt.Sprint(batch, "-", i), New: []byte{byte(200 - batch), byte(i)}})
			}
			assert.NoError(t, commitBatch(s, shard, store.Batch{Version: 1, Shared: swaps}))
		}
		loadBatch(0)
		var background sync.WaitGroup
		background.Go(func() {
			for batch := 1; batch < 20; batch++ {
				loadBatch(batch)
			}
		})
		background.Go(func() {
			for range 200 {
				var reply store.Reply
				request := store.Request{Version: 1, Queries: []store.Query{{Table: rankedTable, Seek: store.Get, Key: "0-7"}}}
				if assert.NoError(t, s.Read(t.Context(), shard, &request, &reply)) {
					assert.True(t, reply.Windows[0].Found)
				}
			}
		})
		for range 20 {
			w := readWindows(t, s, shard, store.Query{Table: rankedTable, Seek: store.SeekKey, Key: "0-7"})[0]
			assert.Equal(t, w.Total-bulkLoadThreshold+7, w.Position, "position among %d rows", w.Total)
		}
		background.Wait()
	}
}
