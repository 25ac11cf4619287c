package redisstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

// maxCommitSteps bounds the replies that require the batch to be sent again: an expired timestamp, which
// corrects the clock offset, a claim on a new shard, and an unfinished shard destruction.
const maxCommitSteps = 8

// Commit implements store.Store.
func (s *remoteStore) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	reply.Reset()
	if err := s.writeError.Load(); err != nil {
		return *err
	}
	slot, err := s.slots.acquireSlot(shard)
	if err != nil {
		return err
	}
	defer s.slots.releaseSlot(slot)
	keys := newShardKeys(s.prefix, shard)
	if batch.Destroy {
		return s.destroyShard(ctx, slot, keys, formatDecimal(batch.Version))
	}
	packed, err := packBatch(keys, batch)
	if err != nil {
		return err
	}
	reader, err := s.applyBatch(ctx, slot, keys, packed)
	if err != nil {
		return err
	}

	for range batch.Groups {
		reply.Applied = append(reply.Applied, true)
	}
	for range reader.readArrayHeader() {
		if group := reader.readInt(); group >= 1 && group <= len(reply.Applied) {
			reply.Applied[group-1] = false
		}
	}
	if err := packed.plan.unpackResults(reader); err != nil {
		return wrapOutcomeUnknown(err)
	}
	for _, window := range packed.plan.windows {
		appendWindow(reply, window)
	}
	reply.Before, reply.After = unpackPositions(reader)
	return nil
}

// unpackPositions returns the log positions before and after a batch. Both are zero if the batch created its
// shard, or if the script returned a recorded result.
func unpackPositions(reader *messageReader) (before, after store.Position) {
	if reader.readArrayHeader() == 0 {
		return before, after
	}
	before = reader.readPosition()
	mark, err := strconv.ParseUint(string(reader.readBytes()), 10, 64)
	switch {
	case err != nil:
		return store.Position{}, store.Position{}
	case mark == 0:
		return before, before
	}
	return before, store.Position{Seq: before.Seq + 1, Mark: mark}
}

// applyBatch sends packed until it has a definite result. If the batch was applied, it returns a reader of the
// rest of the reply.
func (s *remoteStore) applyBatch(ctx context.Context, slot *writerSlot, keys shardKeys, packed *packedBatch) (*messageReader, error) {
	retry, claimed := newRetryState(), false
	var timestamp int64
	for range maxCommitSteps {
		status, reader, err := s.runWriteScript(ctx, slot, retry, packed.script, packed.keys, func() []string {
			// Once an attempt may have been applied, later attempts keep its timestamp so that they expire
			// with it.
			if !retry.mayHaveWritten {
				timestamp = slot.estimateServerTime()
			}
			return []string{s.packHeader(slot, timestamp, retry.mayHaveWritten, claimed), packed.changes, packed.checks, packed.firstRows}
		})
		if packed.createsShard && !claimed {
			retry.mayHaveWritten = false // Only a claim has been sent so far.
		}
		if err != nil {
			return nil, retry.wrapError(err)
		}

		switch status {
		case statusDone:
			return reader, nil
		case statusConflict:
			return nil, store.ErrConflict
		case statusWrongVersion:
			err := reader.readVersionError()
			if versionErr, ok := errors.AsType[*store.VersionError](err); retry.mayHaveWritten && ok && versionErr.Actual == 0 {
				return nil, wrapOutcomeUnknown(errors.New("the shard was removed while the batch was being sent"))
			}
			return nil, err
		}
		if retry.mayHaveWritten {
			return nil, wrapOutcomeUnknown(errors.New("the shard no longer has a record of the batch"))
		}
		claimed = status == statusClaimed
		if status == statusDestroying {
			if err := ignoreVersionError(s.destroyShard(ctx, slot, keys, string(reader.readBytes()))); err != nil {
				return nil, fmt.Errorf("%w: removing the remaining keys of the shard: %s", store.ErrUnavailable, err.Error())
			}
			retry = newRetryState()
		}
	}
	return nil, wrapUnavailable(errors.New("the shard was destroyed repeatedly, or the server's clock jumped repeatedly"))
}

// packHeader encodes the script argument that differs between the attempts of one commit.
func (s *remoteStore) packHeader(slot *writerSlot, timestamp int64, resent, claimed bool) string {
	var header arrayBuilder
	header.addString(s.processID)
	header.addString(strconv.Itoa(slot.index))
	header.addInt64(slot.batchNumber)
	header.addInt64(timestamp)
	header.addInt64(s.requestLifetime().Milliseconds())
	// The log mark is new for each attempt, because on a promoted replica the same batch may follow a
	// different history.
	header.addString(formatDecimal(max(rand.Uint64(), 1)))
	header.addBool(resent)
	header.addBool(claimed)
	return rueidis.BinaryString(header.items)
}

// requestLifetime is how long after the first attempt of a batch Redis accepts further attempts. It exceeds
// the longest retry sequence, and the shard retains the batch's result for twice as long.
func (s *remoteStore) requestLifetime() time.Duration {
	return 2*s.timeout + s.gracePeriod + 20*time.Second
}

// runWriteScript retries script until it replies and, for statusDone, until the write is acknowledged. It
// returns the status and a reader of the rest of the reply, or an error that the caller passes to
// retry.wrapError.
func (s *remoteStore) runWriteScript(ctx context.Context, slot *writerSlot, retry *retryState, script *luaScript, keys []string, args func() []string) (int, *messageReader, error) {
	var previous *writeAttempt
	err := s.runWithRetries(ctx, retry, func(ctx context.Context) error {
		if retry.mayHaveWritten {
			s.resentCount.Add(1)
		}
		attempt := &writeAttempt{slot: slot, script: script, keys: keys, args: args()}
		if previous != nil {
			attempt.movedTo = parseMovedAddress(retry.lastError)
			attempt.withSource = previous.withSource || parseErrorCode(retry.lastError) == "NOSCRIPT"
		}
		previous = attempt
		mayHaveRun, err := s.sendAttempt(ctx, attempt)
		retry.mayHaveWritten = retry.mayHaveWritten || mayHaveRun && err != nil
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	return previous.status, &previous.reply, nil
}
