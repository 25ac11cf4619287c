package archive

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestTransaction_ReportsCancellationBetweenStatements(t *testing.T) {
	sqltest.ForEachKind(t, func(t *testing.T, url string) {
		a, err := Open(t.Context(), url)
		require.NoError(t, err)
		defer a.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err = a.runWrite(ctx, func(tx *transaction) error {
			cancel()
			return tx.acquireLock(copiesLock)
		})
		require.ErrorIs(t, err, context.Canceled)
	})
}
