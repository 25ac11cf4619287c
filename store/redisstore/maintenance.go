package redisstore

import (
	"context"
	"time"
)

// idleShardTimeout slightly exceeds LOG_RECENT_MS in lua/retention.lua.
const idleShardTimeout = 6 * time.Minute

// runMaintenance runs the periodic tasks that no commit triggers, until the store closes.
func (s *remoteStore) runMaintenance() {
	healthTicker, garbageTicker := time.NewTicker(healthCheckInterval), time.NewTicker(time.Minute)
	defer healthTicker.Stop()
	defer garbageTicker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-healthTicker.C:
			s.checkHealth()
		case <-garbageTicker.C:
			s.collectGarbage(idleShardTimeout)
			s.primaries.removeIdlePrimaries(idleShardTimeout)
		}
	}
}

// collectGarbage trims the logs and writer slots of shards without a commit for idleTimeout. A shard that it
// skips is trimmed by later commits.
func (s *remoteStore) collectGarbage(idleTimeout time.Duration) {
	for _, shard := range s.slots.removeIdleShards(idleTimeout) {
		ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
		err := collectGarbageScript.execute(ctx, s.client, newShardKeys(s.prefix, shard).writeScriptKeys()).Error()
		cancel()
		if err != nil {
			s.logger.Debug("garbage collection of an idle shard failed", "shard", shard, "error", err)
			return
		}
	}
}
