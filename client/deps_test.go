package client_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDependencies_ExcludeServerFileReadersAndStores(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "net/http\n")
	for _, forbidden := range []string{"laurel/httpapi", "excelize", "cockroachdb/pebble", "rueidis", "database/sql\n"} {
		require.NotContains(t, string(output), forbidden)
	}
}
