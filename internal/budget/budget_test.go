package budget

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func reserveAll(b *Budget, owner Owner, size int64) (totalBytes int64) {
	for b.TryReserve(owner, size) != nil {
		totalBytes += size
	}
	return totalBytes
}

func TestBudget_LeavesBytesForOtherOwners(t *testing.T) {
	b := New(1000)
	require.EqualValues(t, 600, reserveAll(b, Owner{ID: "first"}, 10))
	require.EqualValues(t, 240, reserveAll(b, Owner{ID: "second"}, 10))
	require.NotNil(t, b.TryReserve(Owner{ID: "third"}, 160))
	require.Nil(t, b.TryReserve(Owner{ID: "fourth"}, 1))
}

func TestBudget_LimitsRestrictedOwnersToHalf(t *testing.T) {
	b := New(1000)
	var totalBytes int64
	for i := range 100 {
		totalBytes += reserveAll(b, Owner{ID: strconv.Itoa(i), IsRestricted: true}, 10)
	}
	require.EqualValues(t, 500, totalBytes)
	require.NotNil(t, b.TryReserve(Owner{ID: "key"}, 1<<40), "a request larger than the capacity")
}

func TestReserve_WaitsForReleaseOrTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, owner := New(1000), Owner{ID: "key"}
		first := b.Reserve(t.Context(), owner, 400)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.Nil(t, b.Reserve(ctx, owner, 400))

		time.AfterFunc(time.Second, first.Release)
		b.Reserve(t.Context(), owner, 400).Release()
		first.Release()
		require.Zero(t, b.usedBytes)
		require.Empty(t, b.bytesByOwner)
		require.Empty(t, b.waiters)
	})
}
