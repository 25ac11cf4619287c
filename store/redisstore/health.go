package redisstore

import (
	"context"
	"errors"
	"time"

	"github.com/laurel/laurel/store"
)

const healthCheckInterval = time.Second

// checkHealth repeats the checks of Open whose result can change. While a primary fails one, s.writeError
// rejects every commit.
func (s *remoteStore) checkHealth() {
	ctx, cancel := context.WithTimeout(s.ctx, reportTimeout)
	defer cancel()
	err := s.checkNodes(ctx, func(ctx context.Context, run commandRunner, server infoReply) error {
		standalone, isStandalone := s.client.(*standaloneClient)
		if !server.isPrimary() {
			if isStandalone {
				standalone.reconnect(ctx)
			}
			return nil
		}
		status, err := s.checkReplication(ctx, run, server)
		if isStandalone && server.countReplicasAt(0) < status.expected {
			standalone.reconnectIfAddressMoved(ctx, server)
		}
		return errors.Join(checkEviction(server), err)
	})
	switch {
	case errors.Is(err, store.ErrUnavailable):
	case err != nil:
		if s.writeError.Swap(new(wrapUnavailable(err))) == nil {
			s.logger.Error("rejecting writes until Redis is reconfigured", "error", err)
		}
	case s.writeError.Swap(nil) != nil:
		s.logger.Info("accepting writes again, because Redis has been reconfigured")
	}
}

// checkReplication updates the replica set of the primary server between commits, and verifies that its
// replicas can be waited for.
func (s *remoteStore) checkReplication(ctx context.Context, run commandRunner, server infoReply) (status replicaStatus, err error) {
	p := s.primaries.getPrimary(server)
	if s.requiredReplicas == autoReplicas {
		if _, listedAt := p.replicas.getListing(); time.Since(listedAt) >= replicaListingTTL {
			s.refreshListing(ctx, run, p)
		}
		p.replicas.recordPoll(server)
		if status = s.updateReplicaSet(ctx, run, p, server); int64(status.countLagging()) < p.loggedLaggingCount.Load() {
			s.logLaggingReplicas(p, status)
		}
	}
	if (s.requiredReplicas > 0 || status.expected > 0) && !p.waitAllowed.Load() {
		err = checkWaitAllowed(ctx, run)
		p.waitAllowed.Store(err == nil)
	}
	return status, err
}
