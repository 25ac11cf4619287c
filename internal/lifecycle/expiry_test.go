package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestMemberTTL_RemovesIdleMembersFromOpenRankings(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{"periods":["all","hour"],"shards":2}`)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"old","score":9,"scopes":["jp"]}`))
	laureltest.ForceSpec(t, db, `{"periods":["all","hour"],"shards":2,"member_ttl":"3h"}`)
	env.AdvanceAndMaintain(db, 0)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":5,"scopes":["jp"]}`))
	laureltest.Submit(t, board, laureltest.NewScore("B", 4))
	env.AdvanceAndMaintain(db, 2*time.Hour)
	laureltest.Submit(t, board, laureltest.NewScore("B", 1))
	env.AdvanceAndMaintain(db, time.Hour-time.Second)
	require.Equal(t, "1 old 9, 2 A 5, 3 B 4", laureltest.ReadTop(t, board.View))
	env.AdvanceAndMaintain(db, time.Second)
	require.Equal(t, "1 B 4", laureltest.ReadTop(t, board.View))
	require.Empty(t, laureltest.ReadTop(t, board.Scope("jp")))
	require.Equal(t, "1 old 9, 2 A 5, 3 B 4", laureltest.ReadTop(t, board.Period("hour").Ago(3)))
	env.AdvanceAndMaintain(db, 2*time.Hour)
	require.Empty(t, laureltest.ReadTop(t, board.View))
}

func TestMemberTTL_ResumesWhenClosesIsPostponed(t *testing.T) {
	const spec = `{"op":"add","shards":2,"member_ttl":"5s","close_after":"0s"%s}`
	for _, later := range []string{"", `,"closes":"2027-01-01T00:00:00Z"`} {
		env := laureltest.NewEnv(t)
		db := env.OpenDB()
		board := laureltest.PutBoard(t, db, fmt.Sprintf(spec, `,"closes":"2026-03-02T10:00:02Z"`))
		laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"A","score":1,"scopes":["jp"]}`))
		env.AdvanceAndMaintain(db, 0)
		env.AdvanceAndMaintain(db, 3*time.Second)
		env.AdvanceAndMaintain(db, time.Minute)
		laureltest.PutBoard(t, db, fmt.Sprintf(spec, later))
		env.AdvanceAndMaintain(db, 0)
		require.Equal(t, "1 A 1", laureltest.ReadTop(t, board.View))
		env.AdvanceAndMaintain(db, 5*time.Second)
		require.Empty(t, laureltest.ReadTop(t, board.View))
		require.Empty(t, laureltest.ReadTop(t, board.Scope("jp")))
	}
}
