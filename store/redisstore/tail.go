package redisstore

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

const (
	// Tail first requests firstTailCommits commits, and then, based on their size, enough additional commits
	// to reach about targetTailBytes.
	firstTailCommits, maxTailCommits = 16, 512
	targetTailBytes                  = 1 << 20
	// maxBlockDuration bounds a blocking read, which detects neither a destroyed shard nor a rewound log.
	maxBlockDuration = 500 * time.Millisecond
	// tailPollInterval is the polling interval while all connections for blocking reads are in use.
	tailPollInterval = 100 * time.Millisecond
)

// Tail implements store.Store.
func (s *remoteStore) Tail(ctx context.Context, shard string, after store.Position, wait time.Duration) (store.Log, error) {
	keys := newShardKeys(s.prefix, shard)
	if after == (store.Position{}) {
		return s.readLogHead(ctx, keys)
	}
	deadline := time.Now().Add(wait)
	for {
		log, err := s.readLogAfter(ctx, keys, after)
		remaining := time.Until(deadline)
		if err != nil || log.End != after || remaining <= 0 {
			return log, err
		}
		s.waitForLogEntry(ctx, keys, formatMarkerID(after), remaining)
	}
}

// runReadCommand runs one read-only Redis command that returns an array.
func (s *remoteStore) runReadCommand(ctx context.Context, command, key string, args ...string) (values []rueidis.RedisMessage, err error) {
	err = s.retryRead(ctx, newRetryState(), func(ctx context.Context) (err error) {
		values, err = s.client.Do(ctx, s.client.B().Arbitrary(command).Keys(key).Args(args...).Build()).ToArray()
		return err
	})
	return values, err
}

func (s *remoteStore) readLogHead(ctx context.Context, keys shardKeys) (store.Log, error) {
	fields, err := s.runReadCommand(ctx, "HMGET", keys.meta(), "version", "seq", "mark")
	if err != nil {
		return store.Log{}, err
	}
	if fields[0].IsNil() {
		return store.Log{}, &store.VersionError{}
	}
	var numbers [3]uint64
	for i := range numbers {
		if numbers[i], err = fields[i].AsUint64(); err != nil {
			return store.Log{}, wrapUnavailable(err)
		}
	}
	return store.Log{Version: numbers[0], End: store.Position{Seq: numbers[1], Mark: numbers[2]}}, nil
}

func formatMarkerID(p store.Position) string {
	return formatDecimal(p.Seq) + "-" + formatDecimal(p.Mark)
}

func (s *remoteStore) readLogAfter(ctx context.Context, keys shardKeys, after store.Position) (store.Log, error) {
	log := store.Log{End: after}
	size, err := s.extendLog(ctx, keys, &log, firstTailCommits)
	if err == nil && log.More && size < targetTailBytes/2 {
		_, err = s.extendLog(ctx, keys, &log, min(firstTailCommits*(targetTailBytes-size)/size, maxTailCommits))
	}
	if err != nil {
		return store.Log{}, err
	}
	return log, nil
}

// extendLog appends the next commits to log and returns their size in bytes. It starts reading at the marker
// of log.End, whose presence proves that the log continues from that position. Change entries and markers
// alternate after it.
func (s *remoteStore) extendLog(ctx context.Context, keys shardKeys, log *store.Log, commits int) (size int, err error) {
	id, entryLimit := formatMarkerID(log.End), 2*commits+2
	entries, err := s.runReadCommand(ctx, "XRANGE", keys.log(), id, "+", "COUNT", strconv.Itoa(entryLimit))
	if err != nil {
		return 0, err
	}
	if len(entries) == 0 {
		return 0, s.classifyLogGap(ctx, keys, log.End)
	}
	marker := parseLogEntry(&entries[0])
	if marker.id != id {
		return 0, s.classifyLogGap(ctx, keys, log.End)
	}
	for i := 1; i+1 < len(entries); i += 2 {
		entry := parseLogEntry(&entries[i])
		size += len(entry.values[0])
		if log.Changes, err = appendChanges(log.Changes, entry.values[0], entry.values[1]); err != nil {
			return 0, wrapUnavailable(err)
		}
		marker = parseLogEntry(&entries[i+1])
		seq, mark, _ := strings.Cut(marker.id, "-")
		if log.End, err = parsePosition(seq, mark); err != nil {
			return 0, wrapUnavailable(err)
		}
		log.Marks = append(log.Marks, log.End.Mark)
	}
	log.More = len(entries) == entryLimit
	if log.Version, err = strconv.ParseUint(string(marker.values[0]), 10, 64); err != nil {
		return 0, wrapUnavailable(err)
	}
	return size, nil
}

func parsePosition(seq, mark string) (p store.Position, err error) {
	var markErr error
	p.Seq, err = strconv.ParseUint(seq, 10, 64)
	p.Mark, markErr = strconv.ParseUint(mark, 10, 64)
	return p, errors.Join(err, markErr)
}

// classifyLogGap returns store.ErrLogRewound or store.ErrLogGap for a position whose marker is not in the log.
func (s *remoteStore) classifyLogGap(ctx context.Context, keys shardKeys, missing store.Position) error {
	// An end ID without a second part includes every entry with that Seq.
	others, err := s.runReadCommand(ctx, "XRANGE", keys.log(), formatDecimal(missing.Seq)+"-1", formatDecimal(missing.Seq))
	if err != nil {
		return err
	}
	head, err := s.readLogHead(ctx, keys)
	switch {
	case err != nil:
		return err
	case len(others) > 0, head.End.Seq <= missing.Seq && head.End != missing:
		return store.ErrLogRewound
	}
	return store.ErrLogGap
}

// logEntry holds the ID of a stream entry and the values of its first two fields.
type logEntry struct {
	id     string
	values [2][]byte
}

// parseLogEntry leaves missing parts empty, which the caller's decoding then rejects.
func parseLogEntry(message *rueidis.RedisMessage) (entry logEntry) {
	if parts, _ := message.ToArray(); len(parts) == 2 {
		entry.id, _ = parts[0].ToString()
		if fields, _ := parts[1].ToArray(); len(fields) >= 4 {
			entry.values[0], _ = fields[1].AsBytes()
			entry.values[1], _ = fields[3].AsBytes()
		}
	}
	return entry
}

// waitForLogEntry returns when the log may have an entry after id. It ignores errors, because the next read
// reports them.
func (s *remoteStore) waitForLogEntry(ctx context.Context, keys shardKeys, id string, wait time.Duration) {
	select {
	case s.blockingSlots <- struct{}{}:
	default:
		s.sleepUnlessClosed(ctx, min(wait, tailPollInterval))
		return
	}
	wait = min(wait, maxBlockDuration)
	ctx, cancel := context.WithTimeout(ctx, wait+s.timeout/2)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	// Run the command in the background, because rueidis ignores the cancellation of a context that has a
	// deadline.
	done := make(chan error, 1)
	command := s.client.B().Xread().Count(1).Block(wait.Milliseconds() + 1).Streams().Key(keys.log()).Id(id).Build()
	s.startBackground(func() {
		done <- s.client.Do(ctx, command).Error()
		<-s.blockingSlots
	})
	select {
	case err := <-done:
		if err != nil && !rueidis.IsRedisNil(err) {
			s.sleepUnlessClosed(ctx, min(wait, tailPollInterval))
		}
	case <-ctx.Done():
	}
}
