package redisstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/rueidis"
)

const (
	// replicaGracePeriod is how long commits wait for a lagging replica before they are acknowledged without
	// it. It must exceed maxPingAge, or voters that were partitioned together with the replica would still
	// confirm the primary.
	replicaGracePeriod = 10 * time.Second
	// waitCommandTimeout bounds one WAIT. The batch is then sent again, which reaches the new primary after a
	// failover.
	waitCommandTimeout = 500 * time.Millisecond
	// majorityTTL is how long the result of confirmsPrimary is cached.
	majorityTTL = 100 * time.Millisecond
)

var errUnconfirmed = errors.New("a replica has not confirmed the write")

// sentWrites describes the writes of one pipeline.
type sentWrites struct {
	conn    dedicatedConn
	primary *primaryState
	count   int
	sentAt  time.Time
	// replication is the INFO reply that followed the writes.
	replication infoReply
	// waitResult is the result of the pipelined WAIT, and waitCount is its argument or 0 if there was none.
	waitResult rueidis.RedisResult
	waitCount  int
}

// predictWaitCount returns the argument of the WAIT to pipeline for p, or 0. p may be nil.
func (s *remoteStore) predictWaitCount(p *primaryState) int {
	switch {
	case s.requiredReplicas != autoReplicas:
		return s.requiredReplicas
	case p == nil:
		return 0
	}
	return p.replicas.getStatus().waitCount
}

// acknowledgeWrites returns nil if writes count as durable.
func (s *remoteStore) acknowledgeWrites(ctx context.Context, writes *sentWrites) error {
	if s.requiredReplicas != autoReplicas {
		confirmed, err := writes.waitForReplicas(ctx, s.requiredReplicas)
		if err == nil && confirmed < s.requiredReplicas {
			err = fmt.Errorf("%d replicas have confirmed the write, but replicas=%d", confirmed, s.requiredReplicas)
		}
		return err
	}

	p, run := writes.primary, writes.conn.runCommand
	status := s.updateReplicaSet(ctx, run, p, writes.replication)
	if status.expected == 0 {
		return nil
	}
	confirmed, err := writes.waitForReplicas(ctx, status.waitCount)
	if err != nil {
		return err
	}
	status, removedCount := p.replicas.recordWait(confirmed, writes.replication.getInt("master_repl_offset"), writes.sentAt, s.gracePeriod)
	if removedCount > 0 {
		s.saveListing(ctx, run, p, replicaListing{registered: status.expected, available: status.inSync})
	}
	switch {
	case confirmed < status.inSync:
		return errUnconfirmed
	case confirmed < status.expected && !s.isConfirmedByQuorum(ctx, run, p):
		return fmt.Errorf("%w, and no majority confirms the primary", errUnconfirmed)
	case confirmed == 0:
		s.unreplicatedCount.Add(uint64(writes.count))
	}
	s.logLaggingReplicas(p, status)
	return nil
}

// waitForReplicas returns how many replicas have confirmed the writes. It runs WAIT unless the pipelined one
// was sufficient for replicaCount.
func (writes *sentWrites) waitForReplicas(ctx context.Context, replicaCount int) (int, error) {
	if replicaCount == 0 {
		return 0, nil
	}
	if writes.waitCount < replicaCount {
		writes.waitResult = writes.conn.Do(ctx, writes.conn.buildWaitCommand(replicaCount))
	}
	confirmed, err := writes.waitResult.AsInt64()
	if err != nil {
		writes.primary.waitAllowed.Store(false)
		// Do not wrap err, so that the batch is retried whatever error code WAIT returned.
		return 0, fmt.Errorf("waiting for a replica: %s", err.Error())
	}
	return int(confirmed), nil
}

// isConfirmedByQuorum reports whether the quorum, if any, still regards p as the primary. Otherwise it may be
// promoting a replica that lacks the write.
func (s *remoteStore) isConfirmedByQuorum(ctx context.Context, run commandRunner, p *primaryState) bool {
	if last := p.confirmedAt.Load(); s.quorum == nil || last != nil && time.Since(*last) < majorityTTL {
		return true
	}
	queriedAt := time.Now()
	if !s.quorum.confirmsPrimary(ctx, run) {
		return false
	}
	p.confirmedAt.Store(&queriedAt)
	return true
}

// logLaggingReplicas logs a change in the number of replicas that writes do not wait for.
func (s *remoteStore) logLaggingReplicas(p *primaryState, status replicaStatus) {
	lagging := int64(status.countLagging())
	switch previous := p.loggedLaggingCount.Swap(lagging); {
	case lagging > previous:
		s.logger.Warn("acknowledging writes without a lagging replica: they will be lost if it is promoted, or if no server that has them survives",
			"replication_id", p.replicationID, "in_sync", status.inSync, "lagging", lagging)
	case lagging < previous:
		s.logger.Info("a replica is no longer lagging", "replication_id", p.replicationID, "in_sync", status.inSync, "lagging", lagging)
	}
}
