package httpapi

import (
	"encoding/json/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestAudit_RecordsEveryAdminWriteWithoutSecrets(t *testing.T) {
	h := newTestHandler(t, Config{Logger: discardLogger})
	key := createKey(t, h, laurel.RoleAdmin)
	for _, rt := range h.routes {
		if rt.role != roleAdmin || rt.method == http.MethodGet {
			continue
		}
		// This simulates a client that passes a key's secret instead of an id.
		path := strings.NewReplacer("{board}", "absent", "{member}", "ada", "{id}", key.Secret).Replace(rt.path)
		response := sendRequest(h, key.Secret, rt.method, path, "{")
		auditList := testutil.Must(h.db.Audit(t.Context(), laurel.ListQuery{Limit: 1}, nil))
		entry, encoded := auditList.Entries[0], string(testutil.Must(json.Marshal(auditList)))
		require.Equal(t, rt.operationID, entry.Action)
		require.Equal(t, key.ID, entry.KeyID, rt.operationID)
		require.Equal(t, response.Code, entry.Status, rt.operationID)
		require.NotContains(t, encoded, key.Secret)
		require.NotContains(t, encoded, `"ada"`)
	}
}

func TestAudit_RecordsTokenRevocationOnlyForAdmins(t *testing.T) {
	h := newTestHandler(t, Config{})
	for expectedEntryCount, role := range []laurel.Role{laurel.RoleWrite, laurel.RoleAdmin} {
		requireStatus(t, sendRequest(h, createKey(t, h, role).Secret, http.MethodDelete, "/v1/tokens", ""), http.StatusNoContent)
		require.Len(t, testutil.Must(h.db.Audit(t.Context(), laurel.ListQuery{}, nil)).Entries, expectedEntryCount, "role %s", role)
	}
}
