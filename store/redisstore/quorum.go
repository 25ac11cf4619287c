package redisstore

import (
	"context"
	"time"
)

const (
	// voteTimeout bounds the wait for unresponsive voters.
	voteTimeout = time.Second
	// maxPingAge is the longest that a voter may have waited for the primary's ping reply for its vote to
	// count. A voter that has lost its connection keeps reporting the primary until its own timeout expires,
	// and then votes to replace it.
	maxPingAge = 3 * time.Second
)

// failoverQuorum is the set of servers that decide on a failover.
type failoverQuorum interface {
	// listReplicas counts the replicas of the primary behind run.
	listReplicas(ctx context.Context, run commandRunner) (replicaListing, error)
	// confirmsPrimary reports whether a majority regards the server behind run as the primary and can reach
	// it.
	confirmsPrimary(ctx context.Context, run commandRunner) bool
	close()
}

// pollVoters queries all voters concurrently, and passes each response to isDecided. It reports whether
// isDecided returned true within voteTimeout.
func pollVoters[V, A any](ctx context.Context, voters []V, query func(context.Context, V) (A, error), isDecided func(A) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, voteTimeout)
	defer cancel()
	responses := make(chan *A, len(voters))
	for _, voter := range voters {
		go func() {
			if response, err := query(ctx, voter); err == nil {
				responses <- &response
			} else {
				responses <- nil
			}
		}()
	}
	for range voters {
		select {
		case response := <-responses:
			if response != nil && isDecided(*response) {
				return true
			}
		case <-ctx.Done():
			return false
		}
	}
	return false
}
