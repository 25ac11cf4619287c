//go:build unix

package main

import "testing"

func TestCopy_TransfersBoardsBetweenStores(t *testing.T) {
	t.Parallel()
	s, target := newTestCLI(t), newTestCLI(t)
	redis, _, sqlURL := newRedisCLI(t)
	s.createArchivedScope()
	s.mustRun("board create empty")
	s.requireExit(exitUsage, "the store itself", "copy cup --to", s.dataDirectory+"/.")
	s.requireExit(exitFailure, "board create", "copy none --to", target.dataDirectory)
	s.requireOutput("copy --all --shards 2 --to "+redis.env["LAUREL_STORE"]+" --to-sql "+sqlURL,
		"Copied cup: 6 entries in 2 rankings.\nCopied empty: 0 entries in 0 rankings.\n")
	redis.requireArchivedScope()
	redis.mustRun("verify cup")
	redis.mustRun("copy cup --to", target.dataDirectory)
	target.requireArchivedScope()
	s.startServer()
	s.requireExit(exitFailure, "laurel backup", "copy empty --to", target.dataDirectory)
}
