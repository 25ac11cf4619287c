package integration

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestClose_ReturnsWhenCalledFromAHookDuringMaintain(t *testing.T) {
	env, closeErrs := laureltest.NewEnv(t), make(chan error, 1)
	var db *laurel.DB
	db = env.OpenDBWith(env.Store, laurel.Config{OnEvent: func(context.Context, laurel.Event) error {
		closeErrs <- db.Close()
		return nil
	}})
	laureltest.CloseScopes(t, laureltest.EnsureBoard(t, db, `{}`), 1)

	require.ErrorIs(t, db.Maintain(t.Context()), laurel.ErrUnavailable)
	require.NoError(t, <-closeErrs)
}

// blockingSource calls onMember, and then blocks until the lookup is canceled.
type blockingSource struct {
	laurel.Source
	onMember func()
}

func (s blockingSource) Member(ctx context.Context, _ laurel.SourceQuery, _ string) ([]laurel.SourceRow, error) {
	s.onMember()
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestClose_FailsASubmitThatIsReadingThroughAsUnavailable(t *testing.T) {
	env := laureltest.NewEnv(t)
	var db *laurel.DB
	db = env.OpenDBWith(env.Store, laurel.Config{ReadThrough: true, Source: blockingSource{onMember: func() { go db.Close() }}})
	board := laureltest.EnsureBoard(t, db, `{}`)
	require.ErrorIs(t, testutil.ErrorOf(board.Submit(t.Context(), laureltest.NewScore("ada", 1))), laurel.ErrUnavailable)
}
