package redisstore

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/rueidis"
)

type sentinelQuorum struct {
	primaryName string
	option      rueidis.ClientOption

	mu        sync.Mutex
	sentinels map[string]func() rueidis.Client
	opened    []rueidis.Client
	closed    bool
}

// sentinelView is one Sentinel's description of the primary.
type sentinelView struct {
	sentinelID         string
	primary            map[string]string
	failedReplicaCount int
}

func (v sentinelView) getInt(field string) int {
	n, _ := strconv.Atoi(v.primary[field])
	return n
}

func newSentinelQuorum(from *rueidis.ClientOption) *sentinelQuorum {
	q := &sentinelQuorum{
		primaryName: from.Sentinel.MasterSet,
		option: rueidis.ClientOption{
			Username: from.Sentinel.Username, Password: from.Sentinel.Password,
			TLSConfig: from.Sentinel.TLSConfig, Dialer: from.Sentinel.Dialer, DialCtxFn: from.DialCtxFn,
			ForceSingleClient: true, DisableCache: true, DisableRetry: true, PipelineMultiplex: -1,
			ReadBufferEachConn: 4096, WriteBufferEachConn: 4096, ConnWriteTimeout: voteTimeout,
		},
		sentinels: map[string]func() rueidis.Client{},
	}
	for _, address := range from.InitAddress {
		q.addSentinel(address)
	}
	return q
}

func (q *sentinelQuorum) addSentinel(address string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sentinels[address] != nil {
		return
	}
	q.sentinels[address] = sync.OnceValue(func() rueidis.Client {
		option := q.option
		option.InitAddress = []string{address}
		// With ForceSingleClient, NewClient returns a client even on error. That client reconnects on use.
		client, _ := rueidis.NewClient(option)
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.opened = append(q.opened, client); q.closed {
			client.Close()
		}
		return client
	})
}

func (q *sentinelQuorum) pollSentinels(ctx context.Context, isDecided func(sentinelView) bool) bool {
	q.mu.Lock()
	voters := slices.Collect(maps.Values(q.sentinels))
	q.mu.Unlock()
	return pollVoters(ctx, voters, q.querySentinel, isDecided)
}

func (q *sentinelQuorum) querySentinel(ctx context.Context, connect func() rueidis.Client) (view sentinelView, err error) {
	client := connect()
	results := client.DoMulti(ctx,
		client.B().Arbitrary("SENTINEL", "MYID").Build(),
		client.B().Arbitrary("SENTINEL", "MASTER", q.primaryName).Build(),
		client.B().Arbitrary("SENTINEL", "SENTINELS", q.primaryName).Build(),
		client.B().Arbitrary("SENTINEL", "REPLICAS", q.primaryName).Build())
	view.failedReplicaCount = countFailedReplicas(results[3])
	others, _ := results[2].ToArray()
	for _, other := range others {
		if fields, err := other.AsStrMap(); err == nil {
			q.addSentinel(net.JoinHostPort(fields["ip"], fields["port"]))
		}
	}
	if view.sentinelID, err = results[0].ToString(); err != nil {
		return view, err
	}
	view.primary, err = results[1].AsStrMap()
	return view, err
}

func (q *sentinelQuorum) listReplicas(ctx context.Context, _ commandRunner) (listing replicaListing, err error) {
	err = errors.New("no Sentinel responds to SENTINEL MYID and SENTINEL MASTER")
	q.pollSentinels(ctx, func(view sentinelView) bool {
		registered := view.getInt("num-slaves")
		listing, err = replicaListing{registered: registered, available: registered - view.failedReplicaCount}, nil
		return registered > 0
	})
	return listing, err
}

// countFailedReplicas counts the entries of a SENTINEL REPLICAS reply that the Sentinel has not reached within
// replicaGracePeriod, or never, as with a failed primary after its failover.
func countFailedReplicas(result rueidis.RedisResult) (count int) {
	replicas, _ := result.ToArray()
	for _, replica := range replicas {
		fields, _ := replica.AsStrMap()
		pingAgeMillis, _ := strconv.ParseInt(fields["last-ok-ping-reply"], 10, 64)
		if fields["runid"] == "" || pingAgeMillis >= replicaGracePeriod.Milliseconds() {
			count++
		}
	}
	return count
}

func (q *sentinelQuorum) confirmsPrimary(ctx context.Context, run commandRunner) bool {
	server, err := run(ctx, "INFO", "server").ToString()
	if err != nil {
		return false
	}
	votes, voters := map[string]bool{}, 0
	return q.pollSentinels(ctx, func(view sentinelView) bool {
		voters = max(voters, view.getInt("num-other-sentinels")+1)
		if view.primary["runid"] == infoReply(server).getField("run_id") && view.primary["flags"] == "master" &&
			view.getInt("last-ok-ping-reply") < int(maxPingAge.Milliseconds()) {
			votes[view.sentinelID] = true
		}
		return len(votes) > voters/2
	})
}

func (q *sentinelQuorum) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for _, client := range q.opened {
		client.Close()
	}
}
