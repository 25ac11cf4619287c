package connect

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/internal/testutil"
)

func TestCreateResource_CreatesDataDirectoryOnlyOnSuccess(t *testing.T) {
	ctx, dataDirectory := t.Context(), filepath.Join(t.TempDir(), "data")
	connector := &Connector{Store: flags.Store{Location: dataDirectory}, Logger: slog.New(slog.DiscardHandler), Messagef: t.Logf}
	createBoard := func(name string) error {
		return testutil.ErrorOf(connector.CreateResource(ctx, func(api *client.Client) (*client.Board, error) {
			return api.EnsureBoard(ctx, name, laurel.Spec{})
		}))
	}
	openBoard := func() error {
		return connector.WithBoard(ctx, "points", func(*client.Board, laurel.Spec) error { return nil })
	}

	require.ErrorIs(t, openBoard(), ErrNoDataDirectory)
	require.ErrorIs(t, createBoard("not a name"), laurel.ErrInvalid)
	require.NoDirExists(t, dataDirectory)

	require.NoError(t, createBoard("points"))
	require.NoError(t, openBoard())
}
