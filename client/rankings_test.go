package client_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
)

func TestClose_RejectsEmptyScopeOrPeriod(t *testing.T) {
	_, api := newTestAPI(t)
	board := newAdminClient(t, api).Board("points")
	for field, view := range map[string]client.View{"scope": board.Scope(""), "period": board.Period("").Scope("jp")} {
		testutil.RequireFieldError(t, testutil.ErrorOf(view.Close(t.Context())), laurel.ErrInvalid, field)
	}
	require.False(t, testutil.Must(board.Top(t.Context(), 1)).Period.Closed)
}
