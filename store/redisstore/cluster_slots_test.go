package redisstore_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
)

func TestSpreadNames_SpacesShardsEvenlyOverClusterSlots(t *testing.T) {
	t.Parallel()
	node := redistest.StartSingle(t, "cluster-enabled yes", "cluster-port $BUS")
	for _, n := range []int{2, 3, 17, 256} {
		var slots []int
		for _, name := range store.GenerateShardNames(fmt.Sprint("board", n), n) {
			reply := node.MustRun("CLUSTER", "KEYSLOT", "laurel:{"+name+"}:meta")
			slot, _ := reply.AsInt64()
			slots = append(slots, int(slot))
		}
		slices.Sort(slots)
		for i, slot := range append(slots[1:], slots[0]+16384) {
			require.InDelta(t, 16384/n, slot-slots[i], 65, "%d shards have the slots %v", n, slots)
		}
	}
}
