package main

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func openShopAt(t *testing.T, dir, date string) *shop {
	t.Helper()
	day, err := time.Parse(time.DateOnly, date)
	require.NoError(t, err)
	s, err := openShop(t.Context(), dir, func() time.Time { return day })
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.close() })
	return s
}

func sendRequest(s *shop, method, path, customer, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("X-Customer", customer)
	s.handler().ServeHTTP(w, r)
	return w
}

func requestJSON[T any](t *testing.T, s *shop, method, path, customer, body string) (response T) {
	t.Helper()
	w := sendRequest(s, method, path, customer, body)
	require.Equal(t, http.StatusOK, w.Code, "%s %s: %s", method, path, w.Body)
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &response))
	return response
}

func TestShop_RanksAndArchivesOneMonth(t *testing.T) {
	dir := t.TempDir()
	s := openShopAt(t, dir, "2026-03-02")
	_, err := s.ledger.ExecContext(t.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150)
		INSERT INTO ledger SELECT 'old', 'c' || i, i * 10, '2026-03-01T00:00:00.000000Z' FROM n`)
	require.NoError(t, err)
	require.NoError(t, s.close())

	s = openShopAt(t, dir, "2026-03-03")
	for _, step := range []struct{ body, expected string }{
		{`{"id": "order", "points": 2000}`, "2000 at rank 1"},
		{`{"id": "order", "points": 2000}`, "2000 at rank 1"},
		{`{"id": "voucher", "points": -1975}`, "25 at rank 149"},
	} {
		me := requestJSON[laurel.Entry](t, s, http.MethodPost, "/points", "ada", step.body)
		require.Equal(t, step.expected, fmt.Sprintf("%s at rank %d", me.Score, me.Rank), step.body)
	}
	checkMarch := func(path string) {
		t.Helper()
		top := requestJSON[laurel.Page](t, s, http.MethodGet, path, "ada", "")
		require.Len(t, top.Entries, 100)
		require.Equal(t, "c150", top.Entries[0].Member)
		require.EqualValues(t, 151, top.Total)
		require.NotNil(t, top.Me)
		require.EqualValues(t, 149, top.Me.Rank)
	}
	checkMarch("/top")
	require.NoError(t, s.close())

	s = openShopAt(t, dir, "2026-04-02")
	april := requestJSON[laurel.Page](t, s, http.MethodGet, "/top", "ada", "")
	require.Zero(t, april.Total)
	require.Nil(t, april.Me)
	checkMarch("/top?month=2026-03")
	testutil.WaitUntil(t, "March's standings", func() bool {
		var rows, best int
		err := s.ledger.QueryRowContext(t.Context(), "SELECT COUNT(*), MAX(score) FROM laurel_standings WHERE period = '2026-03'").Scan(&rows, &best)
		return err == nil && rows == 100 && best == 1500
	})
}

func TestPostPoints_RejectedRequestsWriteNoLedgerRow(t *testing.T) {
	s := openShopAt(t, t.TempDir(), "2026-03-02")
	for _, testCase := range []struct {
		customer, body string
		status         int
	}{
		{"", `{"id": "a", "points": 1}`, http.StatusUnauthorized},
		{"ada", `{"points": 1}`, http.StatusUnprocessableEntity},
		{"ada", `{"id": "a", "points": 1.5}`, http.StatusUnprocessableEntity},
		{"ada", `{"id": "a", "points": -1000001}`, http.StatusUnprocessableEntity},
	} {
		w := sendRequest(s, http.MethodPost, "/points", testCase.customer, testCase.body)
		require.Equal(t, testCase.status, w.Code, "%+v: %s", testCase, w.Body)
	}
	var rows int
	require.NoError(t, s.ledger.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM ledger").Scan(&rows))
	require.Zero(t, rows)
}
