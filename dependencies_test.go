package laurel_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

func TestLibraryWithRedis_LinksNoOtherBackend(t *testing.T) {
	deps := string(testutil.Must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "./store/redisstore").Output()))
	require.Contains(t, deps, "github.com/redis/rueidis\n")
	for _, forbidden := range []string{"cockroachdb/pebble", "database/sql\n", "net/http\n", "prometheus"} {
		require.NotContains(t, deps, forbidden)
	}
}
