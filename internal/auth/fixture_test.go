package auth_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
)

// storeConnection is one process's connection to a shared store. It counts reads, and fails them while it is
// disconnected.
type storeConnection struct {
	store.Store
	reads        atomic.Int64
	disconnected atomic.Bool
}

func (conn *storeConnection) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	if conn.reads.Add(1); conn.disconnected.Load() {
		return store.ErrUnavailable
	}
	return conn.Store.Read(ctx, shard, request, reply)
}

func (*storeConnection) Close() error { return nil }

// runWithTwoDBs runs test in a synctest bubble, with two DBs on one store. connection belongs to remoteDB.
func runWithTwoDBs(t *testing.T, test func(t *testing.T, localDB, remoteDB *laurel.DB, connection *storeConnection)) {
	synctest.Test(t, func(t *testing.T) {
		st := testutil.Must(embedded.Open("keys", embedded.WithFS(vfs.NewMem())))
		defer st.Close()
		connection := &storeConnection{Store: st}
		localDB := testutil.Must(laurel.Open(t.Context(), &storeConnection{Store: st}, laurel.Config{Manual: true}))
		defer localDB.Close()
		remoteDB := testutil.Must(laurel.Open(t.Context(), connection, laurel.Config{Manual: true}))
		defer remoteDB.Close()
		test(t, localDB, remoteDB, connection)
	})
}

var (
	scopedAdminSpec = laurel.KeySpec{Role: laurel.RoleAdmin, Boards: []string{"points"}}
	playerTokenSpec = laurel.TokenSpec{Member: "ada", Boards: []string{"points"}}
)
