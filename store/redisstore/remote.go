package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

// The size limits keep each script within a few milliseconds. A second concurrent call keeps Redis busy while
// the callers of the first are being woken.
const (
	maxConcurrentBatches   = 2
	batchRows              = 256
	snapshotQueries        = 512
	maxReadsPerShard       = 2
	maxPipelinesPerPrimary = 4
)

// remoteStore is the store.Store that sends every call to Redis.
type remoteStore struct {
	storeSettings
	client     rueidis.Client
	ownsClient bool
	// quorum is nil for a standalone server.
	quorum failoverQuorum
	// processID identifies this store in writer slots and row reservations.
	processID string

	reads     requestCoalescer[readKey, coalescedRead]
	commits   requestCoalescer[pipelineRoute, writePipeline]
	slots     writerSlotPool
	primaries primaryRegistry
	replicas  replicaReader
	outage    outageTracker
	// blockingSlots holds one element for each Tail call that occupies a connection with a blocking read.
	blockingSlots chan struct{}

	// writeError is set while a primary fails the health check.
	writeError atomic.Pointer[error]

	resentCount, unreplicatedCount atomic.Uint64

	// ctx is cancelled by Close. spawnMu orders that cancellation with the start of background goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	spawnMu    sync.RWMutex
	background sync.WaitGroup
	closeOnce  sync.Once
}

// dialClient creates a client for t. Unlike rueidis.NewClient, it returns when ctx ends.
func dialClient(ctx context.Context, t *connectionTarget) (rueidis.Client, error) {
	type dialResult struct {
		client rueidis.Client
		err    error
	}
	results := make(chan dialResult)
	go func() {
		client, err := rueidis.NewClient(t.client)
		if err == nil && client.Mode() != t.mode {
			err = errNotCluster
		}
		if err != nil && client != nil {
			client.Close()
		}
		select {
		case results <- dialResult{client, err}:
		case <-ctx.Done():
			if err == nil {
				client.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, wrapUnavailable(ctx.Err())
	case result := <-results:
		if result.err == nil {
			return result.client, nil
		}
		err := fmt.Errorf("connecting to Redis at %v: %w", t.client.InitAddress, result.err)
		if isTransient(err) && !errors.Is(err, errNotCluster) {
			err = wrapUnavailable(err)
		}
		return nil, err
	}
}

var errNotCluster = errors.New("the server is not a cluster; use redis://")

func newRemoteStore(client rueidis.Client, settings storeSettings) *remoteStore {
	s := &remoteStore{storeSettings: settings, client: client, processID: rand.Text()[:16]}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.reads = requestCoalescer[readKey, coalescedRead]{maxSenders: maxReadsPerShard, send: s.sendRead, startBackground: s.startBackground}
	s.commits = requestCoalescer[pipelineRoute, writePipeline]{maxSenders: maxPipelinesPerPrimary, send: s.sendPipeline, startBackground: s.startBackground}
	s.slots = writerSlotPool{shards: map[string]*shardState{}, sharedPrimary: new(atomic.Pointer[primaryState])}
	s.primaries.byID = map[string]*primaryState{}
	s.replicas = replicaReader{client: s.replicaClient, startBackground: s.startBackground, logger: s.logger}
	s.outage = outageTracker{timeout: s.timeout, resetAfter: s.timeout}
	s.blockingSlots = make(chan struct{}, s.poolSize/2)
	switch client.Mode() {
	case rueidis.ClientModeCluster:
		s.quorum, s.slots.sharedPrimary = clusterQuorum{client}, nil
	case rueidis.ClientModeSentinel:
		if s.sentinels != nil {
			s.quorum = newSentinelQuorum(s.sentinels)
		}
	default:
		s.client, s.outage.timeout = &standaloneClient{Client: client}, standaloneOutageTimeout
	}
	return s
}

// startStore validates the servers and the key layout, and starts background maintenance. It closes s on
// failure.
func (s *remoteStore) startStore(ctx context.Context) (*Store, error) {
	err := s.checkServers(ctx)
	if err == nil {
		err = s.checkLayout(ctx)
	}
	if sentinels, ok := s.quorum.(*sentinelQuorum); ok && err == nil && s.requiredReplicas == autoReplicas {
		// This also discovers the other Sentinels while the configured ones are reachable.
		_, err = sentinels.listReplicas(ctx, nil)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.startBackground(s.runMaintenance)
	return newStore(s), nil
}

// startBackground runs work in a goroutine that Close waits for. It returns false if the store is already
// closed.
func (s *remoteStore) startBackground(work func()) bool {
	s.spawnMu.RLock()
	defer s.spawnMu.RUnlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.background.Go(work)
	return true
}

// Capabilities implements store.Store.
func (s *remoteStore) Capabilities() store.Capabilities {
	return store.Capabilities{MaxConcurrentBatches: maxConcurrentBatches, BatchRows: batchRows, SnapshotQueries: snapshotQueries, Volatile: true}
}

// Close implements store.Store.
func (s *remoteStore) Close() error {
	s.closeOnce.Do(func() {
		s.slots.close()
		s.spawnMu.Lock()
		s.cancel()
		s.spawnMu.Unlock()
		if s.ownsClient {
			s.client.Close()
		}
		s.background.Wait()
		s.replicas.close()
		if s.quorum != nil {
			s.quorum.close()
		}
	})
	return nil
}
