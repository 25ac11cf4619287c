package embedded

import (
	"testing"

	"github.com/laurel/laurel/internal/testutil/leaktest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func TestStore_PassesConformanceSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (writer, reader store.Store) {
		s := openStore(t, t.TempDir())
		return s, s
	})
}
