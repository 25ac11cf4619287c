package auth_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/internal/testutil"
)

func TestAuditTrail_RetainsNewestEntries(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, remoteDB *laurel.DB, _ *storeConnection) {
		const recorded = laurel.MaxAudit + 5
		for i := range recorded {
			require.NoError(t, serverapi.GetServices(localDB).Audit.Append(t.Context(), laurel.AuditEntry{Status: i}))
		}
		expected := recorded
		for q, more := (laurel.ListQuery{Limit: 999}), true; more; more = q.Cursor != "" {
			list := testutil.Must(remoteDB.Audit(t.Context(), q, nil))
			for _, entry := range list.Entries {
				expected--
				require.Equal(t, expected, entry.Status)
			}
			q.Cursor = list.Next
		}
		require.Equal(t, recorded-laurel.MaxAudit, expected)
		testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Audit(t.Context(), laurel.ListQuery{Cursor: "AA"}, nil)), laurel.ErrInvalid,
			"cursor")
	})
}

func TestBoardScopedKey_HasQuotaOfAuditEntries(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, db, _ *laurel.DB, _ *storeConnection) {
		const quota = laurel.MaxAudit / 10
		ctx := t.Context()
		busyKey := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
		idleKey := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
		child := testutil.Must(db.CreateKey(ctx, busyKey.ID, scopedAdminSpec))
		revoked := testutil.Must(db.CreateKey(ctx, busyKey.ID, scopedAdminSpec))
		require.NoError(t, db.RevokeKey(ctx, revoked.ID, revoked.ID))
		require.NoError(t, serverapi.GetServices(db).Audit.Append(ctx, laurel.AuditEntry{KeyID: laurel.AdminKeyID}))
		require.NoError(t, serverapi.GetServices(db).Audit.Append(ctx, laurel.AuditEntry{KeyID: idleKey.ID}))
		for i := range quota + 2 {
			require.NoError(t, serverapi.GetServices(db).Audit.Append(ctx, laurel.AuditEntry{KeyID: []string{busyKey.ID, child.ID}[i%2], Status: i}))
			require.NoError(t, serverapi.GetServices(db).Audit.Append(ctx, laurel.AuditEntry{KeyID: revoked.ID, Status: i}))
		}
		retainedCounts, oldest := map[string]int{}, map[string]int{}
		for q, more := (laurel.ListQuery{Limit: 300}), true; more; more = q.Cursor != "" {
			list := testutil.Must(db.Audit(ctx, q, nil))
			for _, entry := range list.Entries {
				retainedCounts[entry.KeyID]++
				oldest[entry.KeyID] = entry.Status
			}
			q.Cursor = list.Next
		}
		require.Equal(t, map[string]int{laurel.AdminKeyID: 1, idleKey.ID: 1, busyKey.ID: quota / 2, child.ID: quota / 2, revoked.ID: quota},
			retainedCounts)
		require.Equal(t, map[string]int{laurel.AdminKeyID: 0, idleKey.ID: 0, busyKey.ID: 2, child.ID: 3, revoked.ID: 2}, oldest)
	})
}
