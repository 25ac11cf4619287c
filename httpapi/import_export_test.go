package httpapi

import (
	"encoding/json/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/transfer"
)

func TestImportExport_RoundTripsFile(t *testing.T) {
	h := newTestHandler(t, Config{})
	const (
		importPath = "/v1/boards/laps/import?member=driver&score=lap&order=asc&period=all&period=year"
		exportPath = "/v1/boards/laps/export"
		file       = "Driver;Lap;Time\nada;1:23,456;03/04/2026\n"
	)
	requireProblem(t, sendAdminRequest(h, http.MethodPost, importPath, file), 422, "invalid")
	requireProblem(t, sendAdminRequest(h, http.MethodPost, importPath+"&zset=key", file), 422, "invalid")

	var report transfer.Report
	response := sendAdminRequest(h, http.MethodPost, importPath+"&date_format=dmy&dry_run=true", file)
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &report))
	require.Len(t, report.Sample, 1, "body: %s", response.Body)
	require.Equal(t, "83.456", report.Sample[0].Score.String())
	require.Equal(t, 3, report.Spec.Decimals)
	requireProblem(t, sendAdminRequest(h, http.MethodGet, exportPath, ""), 404, "board_not_found")

	sendAdminRequest(h, http.MethodPost, importPath+"&date_format=dmy", file)
	response = sendAdminRequest(h, http.MethodGet, exportPath+"?period=2026&format=jsonl", "")
	require.Equal(t, `{"period":"2026","scope":"","rank":1,"member":"ada","score":83.456,"time":"2026-04-03T00:00:00Z"}`+"\n", response.Body.String())
	require.Equal(t, "attachment; filename=laps.jsonl", response.Header().Get("Content-Disposition"))
	requireProblem(t, sendAdminRequest(h, http.MethodGet, exportPath+"?format=pdf", ""), 422, "invalid")
}

func TestImport_EnforcesMaxImportBytes(t *testing.T) {
	h := newTestHandler(t, Config{MaxImportBytes: 10})
	requireProblem(t, sendAdminRequest(h, http.MethodPost, pointsPath+"/import", "member,score\nada,1\n"), 413, "too_large")
}

func TestExport_StalledKeyDoesNotBlockOtherKeys(t *testing.T) {
	h := newLargeBoardHandler(t, Config{Timeout: 60 * time.Millisecond})
	stalledKey := createKey(t, h, laurel.RoleRead, "points").Secret
	rejected, finishRequests := stallUntilRejected(t, h, func(int) *http.Request {
		return newRequest(stalledKey, http.MethodGet, pointsPath+"/export", "")
	})
	requireProblem(t, rejected, 429, "rate_limited")
	requireStatus(t, sendAdminRequest(h, http.MethodGet, pointsPath+"/export", ""), http.StatusOK)
	finishRequests()
	requireStatus(t, sendRequest(h, stalledKey, http.MethodGet, pointsPath+"/export", ""), http.StatusOK)
}
