package redisstore_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func TestScan_WorksWhereScriptsMayNotCallInfo(t *testing.T) {
	t.Parallel()
	proxied, direct, proxy, _ := openProxiedAndDirect(t, "")
	// Every Redis forbids ROLE in scripts.
	proxy.ReplaceText("'INFO'", "'ROLE'")
	const rowCount = 1000
	insertScores(t, direct, rowCount)
	seen := map[string]bool{}
	for rows, err := range store.ScanAll(t.Context(), proxied, "s", scoresTable, 100) {
		require.NoError(t, err)
		for _, row := range rows {
			seen[string(row.Key)] = true
		}
	}
	require.Len(t, seen, rowCount)
}

func TestScripts_CallOnlyDataCommandsThatOpenVerifies(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	dataCommands := []string{"time"}
	for _, category := range []string{"read", "write"} {
		dataCommands = append(dataCommands, testutil.Must(server.MustRun("ACL", "CAT", category).AsStrSlice())...)
	}
	// Each upper-case literal that starts an argument list or follows "and" or "or" is a command.
	commandPattern := regexp.MustCompile(`(?:\(|and |or )'([A-Z]+)'[, ]`)
	calledCommands := map[string]bool{}
	for _, file := range testutil.Must(filepath.Glob("lua/*.lua")) {
		for _, match := range commandPattern.FindAllStringSubmatch(string(testutil.Must(os.ReadFile(file))), -1) {
			calledCommands[match[1]] = true
		}
	}
	require.Contains(t, calledCommands, "HLEN")
	for command := range calledCommands {
		require.Contains(t, dataCommands, strings.ToLower(command), "managed services forbid server commands in scripts")
		server.MustRun("ACL", "SETUSER", "ada", "on", ">hunter2", "~*", "+@all", "-"+command)
		requireOpenError(t, "redis://ada:hunter2@"+server.Addr, "may not run "+command+";")
	}
}

func TestOpen_RejectsEvictionWhenInfoOmitsMaxmemory(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "maxmemory 100mb", "maxmemory-policy allkeys-lru")
	proxy := redistest.StartProxy(t, server.Addr)
	proxy.ReplaceText("\nmaxmemory:", "\nunrelated:")
	requireOpenError(t, proxy.URL(), "allkeys-lru")
}

// waitForRejectedWrites waits until st rejects commits with an error that contains substring.
func waitForRejectedWrites(t *testing.T, st store.Store, substring string) {
	t.Helper()
	testutil.WaitUntil(t, "commits are rejected", func() bool {
		err := swapRow(st, "other", "", "")
		return errors.Is(err, store.ErrUnavailable) && strings.Contains(err.Error(), substring)
	})
}

func TestCommit_IsRejectedWhileServerMayEvict(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "maxmemory 100mb")
	st := openShard(t, server.URL())
	require.NoError(t, swapRow(st, "k", "", "1"))
	server.MustRun("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	waitForRejectedWrites(t, st, "set it to noeviction")
	requireRow(t, st, "k", "1")

	server.MustRun("CONFIG", "SET", "maxmemory-policy", "noeviction")
	require.NoError(t, retryWhileUnavailable(t, func() error { return swapRow(st, "k", "1", "2") }))
}

func TestForbiddenWait_IsRejectedOnlyWithReplica(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "user ada on >hunter2 ~* +@all -wait")
	url := "redis://ada:hunter2@" + server.Addr
	openShard(t, url)
	st := openStore(t, url+"?timeout=2s")
	require.Empty(t, st.Report(t.Context()).Nodes[0].Unsupported)

	redistest.StartReplica(t, server.Addr)
	waitForRejectedWrites(t, st, "rejects WAIT")
	requireOpenError(t, url, "replicas=0")
	require.True(t, testutil.Must(redisstore.Inspect(t.Context(), url)).Nodes[0].WaitForbidden)
	require.NoError(t, swapRow(openStore(t, url+"?replicas=0"), "k", "", "1"))

	server.MustRun("ACL", "SETUSER", "ada", "+wait")
	require.NoError(t, retryWhileUnavailable(t, func() error { return swapRow(st, "k", "1", "2") }))
}
