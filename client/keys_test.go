package client_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

func TestMe_IdentifiesKeyAndItsToken(t *testing.T) {
	ctx := t.Context()
	_, api := newTestAPI(t)
	server := startServer(t, api)
	admin := testutil.Must(client.New(server.URL, adminKey))
	// An empty Boards must not be omitted from the request, because an absent list means all boards.
	_, err := admin.CreateKey(ctx, laurel.KeySpec{Role: laurel.RoleWrite, Boards: []string{}})
	testutil.RequireFieldError(t, err, laurel.ErrInvalid, "boards")

	key := testutil.Must(admin.CreateKey(ctx, laurel.KeySpec{Name: "game", Role: laurel.RoleWrite}))
	game := testutil.Must(client.New(server.URL, key.Secret))
	keyCaller := testutil.Must(game.Me(ctx))
	require.Equal(t, key.ID, keyCaller.KeyID)
	require.Equal(t, "game", keyCaller.Name)
	require.Nil(t, keyCaller.Boards)

	token := testutil.Must(game.CreateToken(ctx, laurel.TokenSpec{Member: "ada", Boards: []string{"points"}}))
	player := testutil.Must(client.New(server.URL, token.Token))
	tokenCaller := testutil.Must(player.Me(ctx))
	require.Equal(t, laurel.RolePlayer, tokenCaller.Role)
	require.Equal(t, "ada", tokenCaller.Member)
	require.WithinDuration(t, token.Expires, tokenCaller.Expires, 0)
	testutil.RequireFieldError(t, player.Erase(ctx, "ada"), laurel.ErrForbidden, "")
}

func TestBoardScopedKey_CannotCopyRebuildRestoreOrBackUpOtherBoards(t *testing.T) {
	ctx := t.Context()
	_, api := newTestAPI(t)
	server := startServer(t, api)
	admin := testutil.Must(client.New(server.URL, adminKey))
	key := testutil.Must(admin.CreateKey(ctx, laurel.KeySpec{Name: "some", Role: laurel.RoleAdmin, Boards: []string{"points", "mine"}}))
	scoped := testutil.Must(client.New(server.URL, key.Secret))
	testutil.Must(scoped.Board("points").Copy(ctx, laurel.CopyOptions{Name: "mine"}))
	for _, err := range []error{
		testutil.ErrorOf(scoped.Board("points").Copy(ctx, laurel.CopyOptions{Name: "theirs"})),
		testutil.ErrorOf(scoped.RebuildAll(ctx, laurel.RebuildOptions{})),
		testutil.ErrorOf(scoped.Restore(ctx, laurel.RestoreOptions{})),
		scoped.Backup(ctx, io.Discard),
	} {
		testutil.RequireFieldError(t, err, laurel.ErrForbidden, "")
	}
}
