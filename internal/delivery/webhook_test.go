package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestWebhook_FiltersEventsAndIsRemovedWithItsKey(t *testing.T) {
	env, recorder, ctx := laureltest.NewEnv(t), new(laureltest.EventRecorder), t.Context()
	db := env.OpenDBWith(env.Store, recorder.NewConfig())
	board, other := laureltest.EnsureBoard(t, db, `{"guards":{"max":10}}`), testutil.Must(db.EnsureBoard(ctx, "other", laurel.Spec{}))
	key := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleAdmin, Boards: []string{"b"}}))
	writer := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleWrite}))
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, writer.ID, laurel.WebhookSpec{URL: "x"})), laurel.ErrForbidden, "")
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, key.ID, laurel.WebhookSpec{URL: "x", Boards: []string{"other"}})),
		laurel.ErrForbidden, "boards")
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, key.ID, laurel.WebhookSpec{URL: "x", Boards: []string{}})),
		laurel.ErrInvalid, "boards")
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, key.ID,
		laurel.WebhookSpec{URL: "x", Events: []laurel.EventType{"closed"}})), laurel.ErrInvalid, "events")
	testutil.Must(db.AddWebhook(ctx, key.ID, laurel.WebhookSpec{URL: "scoped"}))
	held := laureltest.AddWebhook(t, db, laurel.WebhookSpec{URL: "held", Events: []laurel.EventType{laurel.SubmitHeld}})

	laureltest.Submit(t, board, laureltest.NewScore("A", 11))
	laureltest.CloseScopes(t, board, 1)
	laureltest.CloseScopes(t, other, 1)
	require.NoError(t, db.Maintain(ctx))
	require.Equal(t, "submit.held b A, period.closed b all 0", recorder.FormatEvents("scoped"))
	require.Equal(t, "submit.held b A", recorder.FormatEvents("held"))

	require.NoError(t, db.RevokeKey(ctx, laurel.AdminKeyID, key.ID))
	list := testutil.Must(db.Webhooks(ctx))
	require.Len(t, list, 1)
	require.Equal(t, held, list[0].ID)
	require.Empty(t, list[0].Secret)
	require.NoError(t, db.DeleteWebhook(ctx, held))
	testutil.RequireFieldError(t, db.DeleteWebhook(ctx, held), laurel.ErrNotFound, "")
	laureltest.Submit(t, board, laureltest.NewScore("B", 11))
	require.NoError(t, db.Maintain(ctx))
	require.Len(t, recorder.Events("scoped"), 2)
	require.Len(t, recorder.Events("held"), 1)
	require.Len(t, recorder.Events(laurel.HookID), 4)
}

func TestBoardScopedKey_HasQuotaOfWebhooks(t *testing.T) {
	ctx, env, spec := t.Context(), laureltest.NewEnv(t), laurel.WebhookSpec{URL: "receiver"}
	db := env.OpenDBWith(env.Store, new(laureltest.EventRecorder).NewConfig())
	scopedAdminSpec := laurel.KeySpec{Role: laurel.RoleAdmin, Boards: []string{"points"}}
	busyKey := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
	idleKey := testutil.Must(db.CreateKey(ctx, laurel.AdminKeyID, scopedAdminSpec))
	child := testutil.Must(db.CreateKey(ctx, busyKey.ID, scopedAdminSpec))
	for range 5 {
		for _, creatorID := range []string{busyKey.ID, child.ID, laurel.AdminKeyID, laurel.AdminKeyID, laurel.AdminKeyID} {
			testutil.Must(db.AddWebhook(ctx, creatorID, spec))
		}
	}
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, busyKey.ID, spec)), laurel.ErrTooLarge, "")
	testutil.RequireFieldError(t, testutil.ErrorOf(db.AddWebhook(ctx, child.ID, spec)), laurel.ErrTooLarge, "")
	require.NoError(t, testutil.ErrorOf(db.AddWebhook(ctx, idleKey.ID, spec)))
}
