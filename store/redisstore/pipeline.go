package redisstore

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

const (
	// maxPipelineBytes bounds the size of the scripts that Redis runs consecutively for one connection.
	maxPipelineBytes = 64 << 10
	// pingAfterIdle is the time since a primary's last reply after which a pipeline starts with a PING. The
	// PING distinguishes a server that was already down from one that failed after receiving the batch.
	pingAfterIdle = 100 * time.Millisecond
)

// pipelineRoute holds the fields that must be equal for attempts to share a pipeline: the primary, the shard
// while its primary is unknown, or the address from a MOVED error.
type pipelineRoute struct {
	primary        *primaryState
	shard, address string
}

// writeAttempt is one execution of a script that writes.
type writeAttempt struct {
	slot       *writerSlot
	script     *luaScript
	keys, args []string
	withSource bool
	movedTo    string

	// taken is set by the pipeline that sends the attempt or by the caller that cancels it, whichever is
	// first.
	taken atomic.Bool

	status     int
	reply      messageReader
	mayHaveRun bool
	err        error
}

// writePipeline holds attempts for one primary that share a connection, a round trip and a WAIT.
type writePipeline struct {
	attempts  []*writeAttempt
	byteCount int
}

// sendAttempt queues attempt in a pipeline. It returns a nil error once the script has rejected the batch, or
// has written it and the write is acknowledged.
func (s *remoteStore) sendAttempt(ctx context.Context, attempt *writeAttempt) (mayHaveRun bool, err error) {
	route := pipelineRoute{primary: attempt.slot.shard.primary.Load()}
	if attempt.movedTo != "" {
		route = pipelineRoute{address: attempt.movedTo}
	} else if route.primary == nil && s.client.Mode() == rueidis.ClientModeCluster {
		route.shard = attempt.slot.shard.name
	}
	size := 0
	for _, arg := range attempt.args {
		size += len(arg)
	}
	call := s.commits.joinCall(route, func(p *writePipeline) bool {
		if len(p.attempts) > 0 && p.byteCount+size > maxPipelineBytes {
			return false
		}
		p.attempts, p.byteCount = append(p.attempts, attempt), p.byteCount+size
		return true
	})
	if call == nil {
		return false, errClosed
	}
	select {
	case <-call.done:
		return attempt.mayHaveRun, attempt.err
	case <-ctx.Done():
		return attempt.taken.Swap(true), ctx.Err()
	}
}

// dedicatedConn is an exclusive connection to one primary, which WAIT requires.
type dedicatedConn struct {
	rueidis.DedicatedClient
	// key selects the node in a cluster client.
	key string
}

func (c dedicatedConn) buildCommand(words ...string) rueidis.Completed {
	return c.B().Arbitrary(words...).Build().SetSlot(c.key)
}

func (c dedicatedConn) runCommand(ctx context.Context, words ...string) rueidis.RedisResult {
	return c.Do(ctx, c.buildCommand(words...))
}

func (c dedicatedConn) buildWaitCommand(replicas int) rueidis.Completed {
	return c.B().Arbitrary("WAIT", strconv.Itoa(replicas), strconv.FormatInt(waitCommandTimeout.Milliseconds(), 10)).Blocking().SetSlot(c.key)
}

// checkRole parses the result of INFO replication. If the server is a replica, it closes the connection, so
// that a retry dials the address again, and returns errDemoted.
func (c dedicatedConn) checkRole(result rueidis.RedisResult) (infoReply, error) {
	text, err := result.ToString()
	if err == nil && !infoReply(text).isPrimary() {
		c.Close()
		err = errDemoted
	}
	return infoReply(text), err
}

func (s *remoteStore) acquireConnection(address, key string) (dedicatedConn, func()) {
	client := s.client
	if address != "" {
		// Address the node directly, because a cluster client detects a moved slot only at its next topology
		// refresh.
		if node, known := client.Nodes()[address]; known {
			client = node
		}
	}
	dedicated, release := client.Dedicate()
	return dedicatedConn{dedicated, key}, release
}

func (s *remoteStore) sendPipeline(route pipelineRoute, p *writePipeline) {
	var first *writeAttempt
	for _, attempt := range p.attempts {
		if !attempt.taken.Load() {
			first = attempt
			break
		}
	}
	if first == nil {
		return
	}
	conn, release := s.acquireConnection(route.address, first.keys[0])
	defer release()
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout/2+waitCommandTimeout)
	defer cancel()

	var err error
	if !route.primary.hasRepliedRecently() {
		if err = conn.runCommand(ctx, "PING").Error(); parseErrorCode(err) == "MASTERDOWN" {
			conn.Close() // Only a replica returns this error.
		}
	}
	var attempts []*writeAttempt
	for _, attempt := range p.attempts {
		if attempt.err = err; err == nil && !attempt.taken.Swap(true) {
			attempts = append(attempts, attempt)
		}
	}
	if len(attempts) > 0 {
		s.executePipeline(ctx, conn, route.primary, attempts)
	}
}

// executePipeline runs the scripts and waits until their writes are acknowledged. Only the INFO reply that
// follows them establishes which server ran them and whether it has replicas. expected is a prediction that
// saves a round trip.
func (s *remoteStore) executePipeline(ctx context.Context, conn dedicatedConn, expected *primaryState, attempts []*writeAttempt) {
	commands := make([]rueidis.Completed, 0, len(attempts)+2)
	for _, attempt := range attempts {
		commands = append(commands, attempt.script.buildCommand(conn.B(), attempt.withSource, attempt.keys, attempt.args).SetSlot(conn.key))
	}
	commands = append(commands, conn.buildCommand("INFO", "replication"))
	writes := sentWrites{conn: conn, sentAt: time.Now(), waitCount: s.predictWaitCount(expected)}
	if writes.waitCount > 0 {
		commands = append(commands, conn.buildWaitCommand(writes.waitCount))
	}
	results := conn.DoMulti(ctx, commands...)
	writes.waitResult = results[len(results)-1]

	var err error
	if writes.replication, err = conn.checkRole(results[len(attempts)]); err == nil {
		writes.primary = s.primaries.getPrimary(writes.replication)
		writes.primary.lastReplyAt.Store(time.Now().UnixNano())
	} else if expected != nil {
		expected.lastReplyAt.Store(0)
	}

	var written []*writeAttempt
	for i, attempt := range attempts {
		if attempt.parseResult(results[i], writes.primary) {
			written = append(written, attempt)
		}
	}
	if writes.count = len(written); writes.count == 0 {
		return
	}
	if err == nil {
		err = s.acknowledgeWrites(ctx, &writes)
	}
	if errors.Is(err, errUnconfirmed) && s.quorum == nil {
		conn.Close() // The replica may have been promoted, and the address may now lead to it.
	}
	for _, attempt := range written {
		attempt.err = err
	}
}

// parseResult records result in the attempt, and reports whether the script wrote something that must be
// acknowledged.
func (attempt *writeAttempt) parseResult(result rueidis.RedisResult, from *primaryState) bool {
	attempt.reply.rest, attempt.err = result.AsBytes()
	if attempt.err != nil {
		attempt.mayHaveRun = mayHaveRun(attempt.err)
		if parseErrorCode(attempt.err) == "MOVED" {
			attempt.slot.shard.primary.Store(nil)
		}
		return false
	}
	attempt.status = attempt.reply.readInt()
	now := attempt.reply.readInt64()
	attempt.mayHaveRun, attempt.err = true, attempt.reply.err
	if from != nil && attempt.err == nil {
		from.clockOffsetMillis.Store(now - time.Now().UnixMilli())
		attempt.slot.shard.primary.Store(from)
	}
	return attempt.err == nil && attempt.status == statusDone
}
