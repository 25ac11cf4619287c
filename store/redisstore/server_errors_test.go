package redisstore_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func TestWrite_RetriesTransientErrors(t *testing.T) {
	t.Parallel()
	pausedPrimary := redistest.StartSingle(t)
	pausedPrimary.Pause()
	replicateCommand := "REPLICAOF " + strings.Replace(pausedPrimary.Addr, ":", " ", 1)
	for code, commands := range map[string]struct{ begin, end []string }{
		"NOREPLICAS": {[]string{"CONFIG SET min-replicas-to-write 1"}, []string{"CONFIG SET min-replicas-to-write 0"}},
		"READONLY":   {[]string{replicateCommand}, []string{"REPLICAOF NO ONE"}},
		"MASTERDOWN": {[]string{"CONFIG SET replica-serve-stale-data no", replicateCommand}, []string{"REPLICAOF NO ONE"}},
	} {
		t.Run(code, func(t *testing.T) {
			server := redistest.StartSingle(t)
			url := server.URL() + "?timeout=1m&replicas=0"
			st := openShard(t, url)
			for _, command := range commands.begin {
				server.MustRun(strings.Fields(command)...)
			}
			swapResult := make(chan error, 1)
			go func() { swapResult <- swapRow(st, "k", "", "1") }()
			testutil.WaitUntil(t, "the write has been rejected", func() bool { return server.ReadInfoField("errorstat_"+code) != "" })
			if code == "NOREPLICAS" {
				requireRow(t, openStore(t, url), "k", "")
			}
			for _, command := range commands.end {
				server.MustRun(strings.Fields(command)...)
			}
			require.NoError(t, <-swapResult)
			requireRow(t, st, "k", "1")
		})
	}
}

func TestFailedSnapshot_RejectsWritesButAllowsReads(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t)
	url := server.URL() + "?timeout=1m"
	board := openBoard(t, url)
	_, err := addScore(board, "ada", 1)
	require.NoError(t, err)

	config, err := server.MustRun("CONFIG", "GET", "dir").AsStrMap()
	require.NoError(t, err)
	snapshotPath := filepath.Join(config["dir"], "dump.rdb")
	require.NoError(t, os.Mkdir(snapshotPath, 0o700))
	server.MustRun("CONFIG", "SET", "save", "3600 1000000")
	server.MustRun("BGSAVE")
	testutil.WaitUntil(t, "saving has failed", func() bool { return server.ReadInfoField("rdb_last_bgsave_status") == "err" })

	_, err = addScore(board, "ada", 10)
	requireError(t, err, laurel.ErrUnavailable, "MISCONF")
	requireScore(t, board, 1)
	requireScore(t, openBoard(t, url), 1)

	server.MustRun("CONFIG", "SET", "save", "")
	_, err = addScore(board, "ada", 100)
	require.NoError(t, err)
	requireScore(t, board, 101)
}

func TestOpen_ReturnsUnavailableWhileRedisIsBusy(t *testing.T) {
	t.Parallel()
	server := redistest.StartSingle(t, "busy-reply-threshold 1")
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{server.Addr}, ForceSingleClient: true, DisableCache: true})
	require.NoError(t, err)
	defer client.Close()
	scriptResult := make(chan error)
	go func() {
		scriptResult <- client.Do(t.Context(), client.B().Arbitrary("EVAL", "while true do end", "0").Blocking()).Error()
	}()
	testutil.WaitUntil(t, "the script runs", func() bool {
		_, err := server.RunCommand("PING")
		return err != nil && strings.HasPrefix(err.Error(), "BUSY")
	})
	_, err = redisstore.Open(t.Context(), server.URL()+"?timeout=1m")
	server.MustRun("SCRIPT", "KILL")
	requireError(t, <-scriptResult, nil, "killed")
	requireError(t, err, store.ErrUnavailable, "BUSY")
}
