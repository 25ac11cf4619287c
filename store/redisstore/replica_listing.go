package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

const (
	replicaListingTTL = 10 * time.Second
	// lostReplicaTTL is how long a standalone server's lost replica stays registered. It equals the default
	// repl-backlog-ttl.
	lostReplicaTTL = time.Hour
	// listingFormat is the value of replicasKey: the replication ID, and the fields of a replicaListing.
	listingFormat = "%s %d %d"
)

// replicaListing counts the replicas of a primary, including the disconnected ones that INFO omits.
type replicaListing struct {
	// A failover could promote any registered replica. available excludes those known to have failed.
	registered, available int
}

// listReplicas queries the quorum. A standalone server has none, so its processes share a listing in
// replicasKey.
func (s *remoteStore) listReplicas(ctx context.Context, run commandRunner, replicationID string) (listing replicaListing, err error) {
	if s.quorum != nil {
		return s.quorum.listReplicas(ctx, run)
	}
	text, err := run(ctx, "GET", replicasKey(s.prefix)).ToString()
	if err != nil && !rueidis.IsRedisNil(err) {
		return listing, err
	}
	var id string
	if _, err := fmt.Sscanf(text, listingFormat, &id, &listing.registered, &listing.available); err != nil || id != replicationID {
		return replicaListing{}, nil //nolint:nilerr // The key is absent, or describes a previous primary.
	}
	return listing, nil
}

// refreshListing retains the previous listing after an error.
func (s *remoteStore) refreshListing(ctx context.Context, run commandRunner, p *primaryState) {
	listing, err := s.listReplicas(ctx, run, p.replicationID)
	if err != nil {
		var listedAt time.Time
		if listing, listedAt = p.replicas.getListing(); listedAt.IsZero() && s.quorum != nil {
			listing.registered = 1 // Assume a replica until the quorum responds.
		}
	}
	p.replicas.setListing(listing)
}

// saveListing stores the listing of a standalone server with several replicas. INFO alone reveals the loss of
// a single replica.
func (s *remoteStore) saveListing(ctx context.Context, run commandRunner, p *primaryState, listing replicaListing) {
	if s.quorum != nil || listing.registered < 2 {
		return
	}
	p.replicas.setListing(listing)
	command := []string{"SET", replicasKey(s.prefix), fmt.Sprintf(listingFormat, p.replicationID, listing.registered, listing.available)}
	if listing.available < listing.registered {
		command = append(command, "EX", strconv.Itoa(int(lostReplicaTTL.Seconds())))
	}
	if err := run(ctx, command...).Error(); err != nil {
		s.logger.Debug("saving the replica count failed", "error", err)
	}
}

// updateReplicaSet applies the primary's INFO to p.replicas, and returns the resulting status.
func (s *remoteStore) updateReplicaSet(ctx context.Context, run commandRunner, p *primaryState, replication infoReply) replicaStatus {
	if _, listedAt := p.replicas.getListing(); listedAt.IsZero() {
		s.refreshListing(ctx, run, p)
	}
	status := p.replicas.recordInfo(replication)
	if listing, _ := p.replicas.getListing(); s.quorum == nil && status.expected > 1 && status.inSync > listing.available &&
		replication.countReplicasAt(0) >= status.inSync {
		s.saveListing(ctx, run, p, replicaListing{registered: status.expected, available: status.inSync})
	}
	return status
}
