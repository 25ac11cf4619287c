package httpapi

import (
	"encoding/json/v2"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"
)

// Generated clients export schema names. If this test fails after a Go type is renamed, add the type to
// publishedSchemaNames instead of changing the list.
func TestOpenAPI_KeepsPublishedSchemaNames(t *testing.T) {
	expected := strings.Fields(`
		AuditEntry AuditList BackupFigures BadRow Ban BanList Batch BatchResults BoardInfo BoardList BoardSubmission
		Bucket Caller CloseReport Column CopyReport CopyRequest Delivery Entry EntryData Event EventData FailedList
		Field Figures File FlushReport Friend FriendList GroupPage Guards Health ItemResult Key KeyList KeySpec League
		MemberHistory MemberList MixedBatch NewKey Node Page Percentile Period Previous Problem Prospect Ranking
		RankingList RankingSize Reached RebuildReport RebuildReports Report RestoreReport Result RetryReport Review
		ReviewList RowError SampleRow ServerReport Skipped Spec Standing Stats Submission SubmitRequest Survey Tier
		Token TokenSpec Webhook WebhookList WebhookSpec WriteFigures`)
	require.ElementsMatch(t, expected, slices.Collect(maps.Keys(fetchOpenAPI(t, newTestHandler(t, Config{})).Components.Schemas)))
}

// Generated clients, metric labels and stored audit entries contain operation ids.
func TestOpenAPI_KeepsPublishedOperationIDs(t *testing.T) {
	expected := strings.Fields(`
		addWebhook approve ban close copyBoard createKey createToken deleteBoard deleteWebhook erase exportFile flush
		getAmong getAllEntries getBackup getBoard getCaller getDocs getEntries getFigures getHealth getHistory getLeague getLive
		getMember getMetrics getOpenAPI getPprof getProfile getRank getReadiness getStats importFile listAudit
		listBans listBoards listFailed listKeys listRankings listReviews listWebhooks putBoard rebuild rebuildAll
		refresh reject removeMember restore retryFailed revokeKey revokeTokens setData setProfile submit submitBatch
		submitToBoards unban verify`)
	var actual []string
	for _, operations := range fetchOpenAPI(t, newTestHandler(t, Config{})).Paths {
		for _, operation := range operations {
			actual = append(actual, operation.OperationID)
		}
	}
	require.ElementsMatch(t, expected, actual)
}

var requiresSQLPattern = regexp.MustCompile(`"code":"invalid","field":"(sql|source)"`)

func TestOpenAPI_ExamplesSucceedAndResponsesMatchSchemas(t *testing.T) {
	h := newTestHandler(t, Config{})
	document, schemas := h.buildOpenAPI()
	for _, schema := range schemas.registry.Map() {
		schema.AdditionalProperties = false // makes an undocumented field fail validation
		for _, property := range schema.Properties {
			for _, alternative := range property.OneOf {
				if alternative.Type == "null" { // huma's validator accepts any value for this type
					alternative.Enum = []any{nil}
				}
			}
		}
		schema.PrecomputeMessages()
	}
	requireMatchesSchema := func(operationID string, schema *huma.Schema, data []byte) {
		t.Helper()
		var value any
		require.NoError(t, json.Unmarshal(data, &value), "%s: %s", operationID, data)
		var result huma.ValidateResult
		huma.Validate(document.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result)
		require.Empty(t, result.Errors, "%s: %s", operationID, data)
	}
	for _, rt := range h.routes {
		_, hasNonJSONRequest := rt.requestExample.(mediaTypes)
		_, hasNonJSONResponse := rt.responseExample.(mediaTypes)
		if hasNonJSONRequest || hasNonJSONResponse || strings.Contains(rt.path, "{id}") {
			continue
		}
		spec := `{"op":"add","periods":["all","week"]}`
		if rt.operationID == "getLeague" {
			spec = `{"periods":["week"],"league":{"divisions":["a"],"size":2}}`
		}
		sendAdminRequest(h, http.MethodDelete, pointsPath, "")
		sendAdminRequest(h, http.MethodPut, pointsPath, spec)
		sendAdminRequest(h, http.MethodPost, scoresPath, `{"member":"ada","score":1}`)

		operation, path, body := rt.buildOperation(schemas), pathReplacer.Replace(rt.path), []byte(nil)
		if rt.mayCreate {
			path += "2"
		}
		if slices.Contains(rt.params, paramScore) {
			path += "?score=1"
		}
		if rt.requestExample != nil {
			body = appendMarshaled(nil, rt.requestExample)
			requireMatchesSchema(rt.operationID, operation.RequestBody.Content[mediaTypeJSON].Schema, body)
		}
		response := sendAdminRequest(h, rt.method, path, string(body))
		if requiresSQLPattern.MatchString(response.Body.String()) {
			continue // the test DB has no SQL archive and no source
		}
		require.Equal(t, 2, response.Code/100, "%s: %d %s", rt.operationID, response.Code, response.Body)
		require.Equal(t, rt.responseExample == nil, response.Code == http.StatusNoContent, "%s: status %d", rt.operationID, response.Code)
		if rt.responseExample != nil {
			requireMatchesSchema(rt.operationID, operation.Responses[strconv.Itoa(response.Code)].Content[mediaTypeJSON].Schema, response.Body.Bytes())
		}
	}
}
