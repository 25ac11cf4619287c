package compat

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
)

func mustUnmarshal[T any](text string) (v T) {
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		panic(err)
	}
	return v
}

func openDB(t *testing.T, st store.Store, sqlURL string) *laurel.DB {
	return testutil.Must(laurel.Open(t.Context(), st, laurel.Config{Archive: testutil.Must(archive.Open(t.Context(), sqlURL)), Manual: true}))
}

// noExpirySettings disables closing and expiry, so that reads of the fixtures do not depend on the date.
const noExpirySettings = `"close_after":"never","remember_ids":"36500d","keep":"0s"`

var specs = map[string]string{
	"points": `"op":"add","decimals":2,"periods":["all","month"],"timezone":"Asia/Tokyo","shards":3,"member_ttl":"36500d",` +
		`"guards":{"max":1000,"max_submits":3},"tiers":[{"name":"gold","top":1}]`,
	"rating": `"op":"set","ranks":"dense","ties":"latest","decimals":1,"columns":[{"name":"a"},{"name":"n","op":"add"}],"formula":"a / n"`,
	"league": `"op":"add","periods":["week"],"league":{"divisions":["bronze","silver"],"size":2,"promote":1,"demote":1}`,
}

const (
	submissionWithID = `{"member":"ada","score":10.25,"time":"2026-03-02T10:00:00Z","id":"k1","scopes":["jp"],"data":{"car":"red"}}`
	marchTimeField   = `"time":"2026-03-03T10:00:00.000001Z"`
)

func submitJSON(t *testing.T, db *laurel.DB, board, text string) (laurel.Result, error) {
	return testutil.Must(db.Board(t.Context(), board)).Submit(t.Context(), mustUnmarshal[laurel.Submission](text))
}

func importFixedRow(ctx context.Context, db *laurel.DB) laurel.ImportReport {
	return testutil.Must(db.Import(ctx, "points", laurel.Import{Fingerprint: "one row", Rows: func(yield func(*laurel.ImportRow, error) bool) {
		yield(&laurel.ImportRow{Submission: mustUnmarshal[laurel.Submission](`{"member":"🦊","score":1,` + marchTimeField + `}`)}, nil)
	}}))
}

// populateDB writes a sample of every kind of stored record, and returns the secret of an API key.
func populateDB(t *testing.T, db *laurel.DB) string {
	ctx := t.Context()
	for name, spec := range specs {
		testutil.Must(db.EnsureBoard(ctx, name, mustUnmarshal[laurel.Spec]("{"+spec+","+noExpirySettings+"}")))
	}
	for _, s := range [][2]string{
		{"points", submissionWithID},
		{"points", `{"member":"bob","score":10.25,` + marchTimeField + `,"scopes":["jp"]}`},
		{"points", `{"member":"bob ","score":-3,"time":"2026-04-01T00:00:00Z"}`},
		{"points", `{"member":"banned","score":99,` + marchTimeField + `}`},
		{"points", `{"member":"erased","score":98,` + marchTimeField + `}`},
		{"points", `{"member":"held","score":5000,` + marchTimeField + `}`},
		{"rating", `{"member":"ada","values":{"a":9,"n":2},` + marchTimeField + `}`},
		{"rating", `{"member":"bob","values":{"a":4.5,"n":1},"time":"2026-03-04T00:00:00Z"}`},
		{"league", `{"member":"ada","score":2,` + marchTimeField + `}`},
		{"league", `{"member":"bob","score":9223372036854775807,` + marchTimeField + `}`},
	} {
		testutil.Must(submitJSON(t, db, s[0], s[1]))
	}
	importFixedRow(ctx, db)
	points := testutil.Must(db.Board(ctx, "points"))
	testutil.Must(points.Period("2026-03").Close(ctx))
	testutil.Must(testutil.Must(db.Board(ctx, "league")).Period("2026-W10").Close(ctx))
	require.NoError(t, db.Maintain(ctx))
	require.NoError(t, points.Ban(ctx, "banned"))
	require.NoError(t, db.Erase(ctx, "erased"))
	require.NoError(t, db.SetProfile(ctx, "ada", []byte(`{"name":"エイダ"}`)))
	return testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleRead, Boards: []string{"points"}})).Secret
}

func formatRankings(t *testing.T, db *laurel.DB) string {
	var out strings.Builder
	for _, info := range testutil.Must(db.Boards(t.Context())) {
		b := testutil.Must(db.Board(t.Context(), info.Name))
		for ranking, err := range b.AllRankings(t.Context()) {
			require.NoError(t, err)
			fmt.Fprintf(&out, "%s %s/%s closed=%t:", info.Name, ranking.Period.ID, ranking.Scope, ranking.Period.Closed)
			for _, e := range testutil.Must(b.Period(ranking.Period.ID).Scope(ranking.Scope).WithProfiles().Top(t.Context(), 10)).Entries {
				fmt.Fprintf(&out, " %d %q %s %s%s%s%s;", e.Rank, e.Member, e.Score, e.Time.Format("Jan2.999999"), e.Tier, string(e.Data), string(e.Profile))
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}

const expectedRankings = `league 2026-W10/ closed=true: 1 "bob" 9223372036854775807 Mar3.000001; 2 "ada" 2 Mar3.000001{"name":"エイダ"};
points 2026-03/ closed=true: 1 "ada" 10.25 Mar2gold{"car":"red"}{"name":"エイダ"}; 2 "bob" 10.25 Mar3.000001; 3 "🦊" 1 Mar3.000001;
points 2026-03/jp closed=true: 1 "ada" 10.25 Mar2gold{"car":"red"}{"name":"エイダ"}; 2 "bob" 10.25 Mar3.000001;
points 2026-04/ closed=false: 1 "bob " -3 Apr1gold;
points all/ closed=false: 1 "ada" 10.25 Mar2gold{"car":"red"}{"name":"エイダ"}; 2 "bob" 10.25 Mar3.000001; 3 "🦊" 1 Mar3.000001; 4 "bob " -3 Apr1;
points all/jp closed=false: 1 "ada" 10.25 Mar2gold{"car":"red"}{"name":"エイダ"}; 2 "bob" 10.25 Mar3.000001;
rating all/ closed=false: 1 "bob" 4.5 Mar4; 1 "ada" 4.5 Mar3.000001{"name":"エイダ"};
`

// checkStoredData checks that the data from populateDB reads back unchanged and still affects new writes.
func checkStoredData(t *testing.T, db *laurel.DB, key string) {
	ctx := t.Context()
	require.Equal(t, expectedRankings, formatRankings(t, db))
	require.Equal(t, []string{"points"}, testutil.Must(db.Authenticate(ctx, key)).Boards)
	require.Equal(t, laurel.Duplicate, testutil.Must(submitJSON(t, db, "points", submissionWithID)).Status)
	require.Equal(t, 1, importFixedRow(ctx, db).Earlier)
	require.Equal(t, laurel.Unchanged, testutil.Must(submitJSON(t, db, "rating", `{"member":"bob","values":{"a":1},`+marchTimeField+`}`)).Status)
	for _, expected := range []laurel.Status{laurel.Applied, laurel.Applied, laurel.Held} {
		require.Equal(t, expected, testutil.Must(submitJSON(t, db, "points", `{"member":"bob","score":1}`)).Status)
	}
	_, err := submitJSON(t, db, "points", `{"member":"banned","score":1}`)
	require.ErrorIs(t, err, laurel.ErrBanned)

	points, league := testutil.Must(db.Board(ctx, "points")), testutil.Must(db.Board(ctx, "league"))
	testutil.Must(points.Approve(ctx, testutil.Must(points.Reviews(ctx, laurel.ListQuery{})).Reviews[0].ID))
	require.NoError(t, points.Unban(ctx, "banned"))
	for _, period := range []string{"all", "2026-03"} {
		entries := testutil.Must(points.Period(period).Top(ctx, 2)).Entries
		require.Equal(t, []string{"held", "banned"}, []string{entries[0].Member, entries[1].Member})
	}
	testutil.Must(submitJSON(t, db, "league", `{"member":"bob","score":1,"time":"2026-03-10T00:00:00Z"}`))
	require.Equal(t, "silver", testutil.Must(league.At(time.Date(2026, time.March, 10, 0, 0, 0, 0, time.UTC)).League(ctx, "bob")).Division)
}
