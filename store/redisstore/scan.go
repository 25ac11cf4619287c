package redisstore

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

// maxScanRows keeps each Scan call within a few milliseconds.
const maxScanRows = 2000

// Scan implements store.Store.
func (s *remoteStore) Scan(ctx context.Context, shard string, table *store.Table, cursor string, limit int) ([]store.Row, string, error) {
	if cursor != "" {
		// The last page also returns a cursor, only to carry its log position. That cursor ends the scan.
		if _, cursor = store.SplitCursor(cursor); cursor == "" {
			return nil, "", nil
		}
	}
	keys := newShardKeys(s.prefix, shard)
	cursorRunID, hashCursor, _ := strings.Cut(cursor, ":")
	reader, runID, err := s.runScanScript(ctx, []string{keys.meta(), keys.rows(table.Name)},
		cmp.Or(hashCursor, "0"), strconv.Itoa(min(max(limit, 1), maxScanRows)))
	switch {
	case err != nil:
		return nil, "", err
	case len(reader.rest) == 0:
		return nil, "", &store.VersionError{}
	case cursor != "" && runID != cursorRunID:
		// Each server process has its own hash seed, so the scan restarts after a failover, restart or
		// migration.
		return s.Scan(ctx, shard, table, "", limit)
	}
	position, nextCursor := reader.readPosition(), ""
	if hashCursor = string(reader.readBytes()); hashCursor != "0" {
		nextCursor = runID + ":" + hashCursor
	}
	rows := make([]store.Row, reader.readArrayHeader()/2)
	for i := range rows {
		rows[i] = store.Row{Key: reader.readBytes(), Value: reader.readBytes()}
	}
	if reader.err != nil {
		return nil, "", wrapUnavailable(reader.err)
	}
	return rows, store.JoinCursor(position, nextCursor), nil
}

// runScanScript returns the reply of lua/scan.lua, which is empty for a missing shard, and the run_id of the
// server that ran it. INFO follows on the same connection, because managed services forbid it in scripts.
func (s *remoteStore) runScanScript(ctx context.Context, keys []string, args ...string) (reader messageReader, runID string, err error) {
	retry, movedTo, withSource := newRetryState(), "", false
	err = s.retryRead(ctx, retry, func(ctx context.Context) error {
		if withSource = parseErrorCode(retry.lastError) == "NOSCRIPT"; !withSource {
			movedTo = parseMovedAddress(retry.lastError)
		}
		conn, release := s.acquireConnection(movedTo, keys[0])
		defer release()
		results := conn.DoMulti(ctx, scanScript.buildCommand(conn.B(), withSource, keys, args).SetSlot(conn.key),
			conn.buildCommand("INFO", "server"), conn.buildCommand("INFO", "replication"))
		var err error
		if reader.rest, err = results[0].AsBytes(); rueidis.IsRedisNil(err) {
			err = nil
		}
		server, serverErr := results[1].ToString()
		_, roleErr := conn.checkRole(results[2])
		runID = infoReply(server).getField("run_id")
		return cmp.Or(err, serverErr, roleErr)
	})
	return reader, runID, err
}
