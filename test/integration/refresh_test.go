package integration

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestRefresh_DoesNotRestoreErasedMember(t *testing.T) {
	s := newFakeSource(newSourceRow("ada", 10))
	db := newEmbeddedEnv(t, "").openDB(s.configureSource)
	board := ensureBoard(db, `{"op": "add"}`)
	require.NoError(t, board.Refresh(ctx, "ada"))
	require.NoError(t, db.Erase(ctx, "ada"))
	requireAPIError(t, board.Refresh(ctx, "ada"), laurel.ErrMemberNotFound, "was erased")
	require.Empty(t, readTop(t, board.View))

	// As in a rebuild, a submit after the erasure re-enables only the entries that it creates.
	submitAll(t, board, newSubmission("ada", 1))
	require.NoError(t, board.Refresh(ctx, "ada"))
	require.Equal(t, "ada=10", readTop(t, board.View))
	scoped := newSourceRow("ada", 5)
	scoped.Scope = new("jp")
	s.setRows(newSourceRow("ada", 11), scoped)
	requireAPIError(t, board.Refresh(ctx, "ada"), laurel.ErrMemberNotFound, "was erased")
	require.Equal(t, "ada=11", readTop(t, board.View))
	require.Empty(t, readTop(t, board.Scope("jp")))
}

func TestRefresh_AppliesLatestSourceRows(t *testing.T) {
	s := newFakeSource(newSourceRow("ada", 10), newSourceRow("banned", 1))
	board := ensureBoard(newEmbeddedEnv(t, "").openDB(s.configureSource), `{"op": "add"}`)
	submitAll(t, board, newSubmission("ada", 99), newSubmission("gone", 1))
	require.NoError(t, errors.Join(board.Refresh(ctx, "ada"), board.Refresh(ctx, "gone"), board.Ban(ctx, "banned")))
	requireAPIError(t, board.Refresh(ctx, "banned"), laurel.ErrBanned, "banned")
	require.Equal(t, "ada=10", readTop(t, board.View))

	// While one Refresh holds the stale score 11, a second Refresh reads and writes 12.
	s.setRows(newSourceRow("ada", 11))
	s.onFetch = func(context.Context) error {
		s.onFetch = nil
		s.setRows(newSourceRow("ada", 12))
		return board.Refresh(ctx, "ada")
	}
	require.NoError(t, board.Refresh(ctx, "ada"))
	require.Equal(t, "ada=12", readTop(t, board.View))
}
