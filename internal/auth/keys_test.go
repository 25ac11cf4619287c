package auth_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store"
)

func TestRevokeKey_InvalidatesDescendantsWithinOneSecond(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, remoteDB *laurel.DB, _ *storeConnection) {
		ctx := t.Context()
		parent := testutil.Must(localDB.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
		other := testutil.Must(localDB.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleRead}))
		child := testutil.Must(remoteDB.CreateKey(ctx, parent.ID, scopedAdminSpec))
		grandchild := testutil.Must(localDB.CreateKey(ctx, child.ID, scopedAdminSpec))
		credentials := []string{parent.Secret, child.Secret, grandchild.Secret,
			testutil.Must(localDB.CreateToken(ctx, grandchild.ID, playerTokenSpec)).Token}
		for _, credential := range credentials {
			require.Equal(t, []string{"points"}, testutil.Must(remoteDB.Authenticate(ctx, credential)).Boards)
		}
		testutil.RequireFieldError(t, localDB.RevokeKey(ctx, child.ID, other.ID), laurel.ErrNotFound, "")
		testutil.RequireFieldError(t, localDB.RevokeKey(ctx, other.ID, child.ID), laurel.ErrForbidden, "")
		require.NoError(t, localDB.RevokeKey(ctx, laurel.AdminKeyID, parent.ID))
		time.Sleep(950 * time.Millisecond)
		for _, credential := range credentials {
			testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Authenticate(ctx, credential)), laurel.ErrUnauthorized, "")
		}
		testutil.RequireFieldError(t, testutil.ErrorOf(serverapi.GetServices(remoteDB).Keys.FindCaller(ctx, grandchild.ID)), laurel.ErrUnauthorized, "")
		require.Equal(t, []laurel.Key{other.Key}, testutil.Must(remoteDB.Keys(ctx)))
	})
}

func TestAuthenticate_FailsAfterOneSecondOfStoreOutage(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, remoteDB *laurel.DB, connection *storeConnection) {
		key := testutil.Must(localDB.CreateKey(t.Context(), laurel.AdminKeyID, scopedAdminSpec))
		for _, credential := range []string{key.Secret, testutil.Must(localDB.CreateToken(t.Context(), key.ID, playerTokenSpec)).Token} {
			connection.disconnected.Store(false)
			testutil.Must(remoteDB.Authenticate(t.Context(), credential))
			connection.disconnected.Store(true)
			time.Sleep(time.Second)
			testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Authenticate(t.Context(), credential)), laurel.ErrUnavailable, "")
		}
	})
}

func TestAuthenticate_BoundsStoreReads(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, remoteDB *laurel.DB, connection *storeConnection) {
		key := testutil.Must(localDB.CreateKey(t.Context(), laurel.AdminKeyID, scopedAdminSpec))
		testutil.Must(remoteDB.Authenticate(t.Context(), key.Secret))
		countReadsPerSecond := func(credential string, valid bool) int64 {
			before, end := connection.reads.Load(), time.Now().Add(time.Second)
			var callers sync.WaitGroup
			for range 50 {
				callers.Go(func() {
					for ; time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
						_, err := remoteDB.Authenticate(t.Context(), credential)
						assert.Equal(t, valid, err == nil, "credential %s, error %v", credential, err)
					}
				})
			}
			callers.Wait()
			return connection.reads.Load() - before
		}
		for credential, maxReads := range map[string]int64{key.Secret: 4, key.Secret + "A": 4, "wrong": 0, "laurel_aaaaaaaaaaaa_A": 102} {
			require.LessOrEqual(t, countReadsPerSecond(credential, credential == key.Secret), maxReads, "credential %s", credential)
		}
	})
}

func TestCreateKey_DoesNotStoreSecret(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, _ *laurel.DB, connection *storeConnection) {
		key := testutil.Must(localDB.CreateKey(t.Context(), laurel.AdminKeyID, scopedAdminSpec))
		storedRows, _, err := connection.Scan(t.Context(), "keys", &store.Table{Name: "keys", Ordered: true}, "", 10)
		require.NoError(t, err)
		stored := fmt.Sprintf("%s", storedRows)
		require.Contains(t, stored, key.ID)
		require.NotContains(t, stored, key.Secret[len(key.Secret)-20:])
	})
}

func TestBoardScopedKey_HasQuotaOfDescendantKeys(t *testing.T) {
	ctx, db := t.Context(), laureltest.NewEnv(t).OpenDB()
	busyKey := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
	child := testutil.Must(db.CreateKey(ctx, busyKey.ID, scopedAdminSpec))
	var creators sync.WaitGroup // concurrent calls share their reads of the key table
	for range 999 {
		creators.Go(func() { assert.NoError(t, testutil.ErrorOf(db.CreateKey(ctx, child.ID, scopedAdminSpec))) })
	}
	creators.Wait()
	testutil.RequireFieldError(t, testutil.ErrorOf(db.CreateKey(ctx, child.ID, scopedAdminSpec)), laurel.ErrTooLarge, "")
	require.NoError(t, testutil.ErrorOf(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec)))
}
