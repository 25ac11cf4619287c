package redisstore

import (
	"sync"
	"time"
)

// replicaSet tracks how many replicas of one primary must confirm a write. It counts replicas instead of
// identifying them, as WAIT does.
//
// A replica joins the set when it confirms a write or, while this process sends none, keeps up with the
// primary. It leaves once it has failed to confirm writes for the grace period.
type replicaSet struct {
	mu sync.Mutex
	replicaStatus
	// listing is the last result of remoteStore.listReplicas. listedAt is the time of the last attempt.
	listing  replicaListing
	listedAt time.Time

	// rejoinOffset is the replication offset of the last write that some replica did not confirm.
	rejoinOffset int64
	// unconfirmedSince is the start of the grace period, or zero. maxConfirmed is the highest result of WAIT
	// since then.
	unconfirmedSince time.Time
	maxConfirmed     int
	// polledOffset is the primary's replication offset at the last recordPoll, or 0 after a later write.
	polledOffset int64
}

// replicaStatus holds the counts of a replicaSet. All are 0 for a primary without replicas.
type replicaStatus struct {
	// inSync replicas must confirm every write.
	inSync int
	// expected also counts the replicas that have left the set.
	expected int
	// waitCount is the argument of WAIT. It also counts the replicas that are about to join the set.
	waitCount int
}

func (status replicaStatus) countLagging() int { return status.expected - status.inSync }

func (set *replicaSet) getStatus() replicaStatus {
	set.mu.Lock()
	defer set.mu.Unlock()
	return set.replicaStatus
}

func (set *replicaSet) getListing() (listing replicaListing, listedAt time.Time) {
	set.mu.Lock()
	defer set.mu.Unlock()
	return set.listing, set.listedAt
}

func (set *replicaSet) setListing(listing replicaListing) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.listing, set.listedAt = listing, time.Now()
}

// recordInfo updates the set from the replication section of the primary's INFO.
func (set *replicaSet) recordInfo(replication infoReply) replicaStatus {
	set.mu.Lock()
	defer set.mu.Unlock()
	if !replication.hasReplicaHistory() && set.listing.registered == 0 {
		set.replicaStatus, set.unconfirmedSince = replicaStatus{}, time.Time{}
		return set.replicaStatus
	}
	if set.expected == 0 {
		// A replica that was lost before this process started also gets the grace period.
		set.inSync = max(1, set.listing.available, replication.countReplicasAt(0))
	}
	set.expected = max(1, set.listing.registered, set.inSync)
	set.waitCount = max(set.inSync, replication.countReplicasAt(set.rejoinOffset))
	return set.replicaStatus
}

// recordPoll adds the replicas that have caught up since the previous call, unless there was a write in
// between. Their next outage then gets the full grace period.
func (set *replicaSet) recordPoll(replication infoReply) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.polledOffset > 0 {
		if caughtUp := replication.countReplicasAt(max(set.polledOffset, set.rejoinOffset)); caughtUp >= set.inSync {
			set.inSync, set.unconfirmedSince = caughtUp, time.Time{}
		}
	}
	set.polledOffset = replication.getInt("master_repl_offset")
}

// recordWait updates the set from the number of replicas that confirmed the writes sent at sentAt, which end
// at the replication offset. It returns the new status and how many replicas have left the set.
func (set *replicaSet) recordWait(confirmed int, offset int64, sentAt time.Time, gracePeriod time.Duration) (status replicaStatus, removedCount int) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.polledOffset = 0
	if confirmed < set.waitCount {
		set.rejoinOffset = max(set.rejoinOffset, offset)
	}
	if confirmed >= set.inSync {
		set.inSync, set.unconfirmedSince = confirmed, time.Time{}
	} else {
		if set.unconfirmedSince.IsZero() {
			set.unconfirmedSince, set.maxConfirmed = sentAt, 0
		}
		// A replica that failed later in the grace period remains, and gets a grace period of its own.
		set.maxConfirmed = max(set.maxConfirmed, confirmed)
		if time.Since(set.unconfirmedSince) >= gracePeriod {
			removedCount = set.inSync - set.maxConfirmed
			set.inSync, set.unconfirmedSince = set.maxConfirmed, time.Time{}
		}
	}
	set.expected, set.waitCount = max(set.expected, set.inSync), set.inSync
	return set.replicaStatus, removedCount
}
