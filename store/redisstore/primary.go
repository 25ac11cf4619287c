package redisstore

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// primaryState is this process's view of one server during one term as a primary.
type primaryState struct {
	replicationID string
	replicas      replicaSet
	// lastReplyAt is the time of the last reply to a write pipeline, in Unix nanoseconds. clockOffsetMillis is
	// the server's clock minus the local clock.
	lastReplyAt, clockOffsetMillis atomic.Int64
	// confirmedAt is when the quorum last confirmed the server as the primary.
	confirmedAt atomic.Pointer[time.Time]
	// waitAllowed caches a successful checkWaitAllowed.
	waitAllowed        atomic.Bool
	loggedLaggingCount atomic.Int64

	// primaryRegistry.mu guards lastUsedAt.
	lastUsedAt time.Time
}

func (p *primaryState) hasRepliedRecently() bool {
	return p != nil && time.Since(time.Unix(0, p.lastReplyAt.Load())).Abs() < pingAfterIdle
}

type primaryRegistry struct {
	mu   sync.Mutex
	byID map[string]*primaryState
}

// getPrimary returns the state of the primary that sent replication, and creates it if necessary.
func (registry *primaryRegistry) getPrimary(replication infoReply) *primaryState {
	id := replication.getField("master_replid")
	registry.mu.Lock()
	defer registry.mu.Unlock()
	p := registry.byID[id]
	if p == nil {
		p = &primaryState{replicationID: strings.Clone(id)}
		registry.byID[p.replicationID] = p
	}
	p.lastUsedAt = time.Now()
	return p
}

func (registry *primaryRegistry) removeIdlePrimaries(idleTimeout time.Duration) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	maps.DeleteFunc(registry.byID, func(_ string, p *primaryState) bool { return time.Since(p.lastUsedAt) > idleTimeout })
}
