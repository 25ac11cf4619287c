package redisstore

import (
	"context"
)

// destroyShard deletes a shard in steps, each of a bounded number of tables. Redis frees large keys in the
// background.
func (s *remoteStore) destroyShard(ctx context.Context, slot *writerSlot, shard shardKeys, version string) error {
	var creationMark string
	var tables []string
	for started := false; ; {
		keys, args := shard.writeScriptKeys(), append([]string{version, creationMark}, tables...)
		for _, table := range tables {
			keys = shard.appendTableKeys(keys, table)
		}
		retry := newRetryState()
		status, reader, err := s.runWriteScript(ctx, slot, retry, destroyScript, keys, func() []string { return args })
		if err != nil {
			retry.mayHaveWritten = started || retry.mayHaveWritten && creationMark != ""
			return retry.wrapError(err)
		}
		switch status {
		case statusWrongVersion:
			return reader.readVersionError()
		case statusClaimed:
			creationMark = string(reader.readBytes())
		default:
			started, tables = true, tables[:0]
			for range reader.readArrayHeader() {
				tables = append(tables, string(reader.readBytes()))
			}
		}
		if reader.err != nil {
			return wrapOutcomeUnknown(reader.err)
		}
		if started && len(tables) == 0 {
			return nil
		}
	}
}
