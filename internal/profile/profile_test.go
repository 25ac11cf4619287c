package profile_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestProfile_IsReturnedOnlyByViewsWithProfiles(t *testing.T) {
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	board := laureltest.EnsureBoard(t, db, `{}`)
	laureltest.FillDescending(t, board, 3)
	testutil.RequireFieldError(t, testutil.ErrorOf(db.Profile(t.Context(), "p1")), laurel.ErrMemberNotFound, "")
	testutil.RequireFieldError(t, db.SetProfile(t.Context(), "p1", []byte(`"Ada"`)), laurel.ErrInvalid, "profile")
	require.NoError(t, db.SetProfile(t.Context(), "p1", []byte(`{ "name": "Ada" }`)))

	page := testutil.Must(board.WithProfiles().Page(t.Context(), laurel.PageQuery{Me: "p1"}))
	member := testutil.Must(board.WithProfiles().Member(t.Context(), "p1"))
	friends := testutil.Must(board.WithProfiles().Among(t.Context(), []string{"p1"}))
	for _, entry := range []laurel.Entry{page.Entries[1], *page.Me, member.Entry, friends[0].Entry} {
		require.Equal(t, `{"name":"Ada"}`, string(entry.Profile))
	}
	require.Empty(t, page.Entries[0].Profile)
	require.Empty(t, testutil.Must(board.Member(t.Context(), "p1")).Profile)
	require.NoError(t, db.DeleteProfile(t.Context(), "p1"))
	require.Empty(t, testutil.Must(board.WithProfiles().Member(t.Context(), "p1")).Profile)
}
