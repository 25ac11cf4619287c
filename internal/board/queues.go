package board

import (
	"context"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/store"
)

// Queues are the commit queues of a board. All versions with the same shards share them.
type Queues struct {
	// Targets has one target per shard.
	Targets []commit.Target
	// queues has a multiple of len(Targets) queues. Queue i writes shard i % len(Targets).
	queues []commit.Queue
}

func (h *Handle) newQueues(shardNames []string) *Queues {
	deps := &h.catalog.deps
	// Many shards already overlap their batches, and more queues would only make each batch smaller.
	queuesPerShard := max(deps.Store.Capabilities().MaxConcurrentBatches/len(shardNames), 1)
	q := &Queues{Targets: make([]commit.Target, len(shardNames))}
	onVersionMismatch := func(ctx context.Context, version uint64, cause *store.VersionError) error {
		if b := h.Load(); b.Queues == q && b.Version == version {
			return h.reload(ctx, b, cause)
		}
		return nil
	}
	for shard, name := range shardNames {
		q.Targets[shard] = commit.Target{Store: deps.Store, Shard: name, OnVersionMismatch: onVersionMismatch, Counters: deps.Counters}
		if len(shardNames) > 1 {
			q.Targets[shard].MergeShardResults = func(ctx context.Context, version uint64, queries []store.Query, windows []store.Window) error {
				shards := rank.Shards{Store: deps.Store, Names: shardNames, Version: version}
				return shards.AddOtherShardCounts(ctx, shard, queries, windows)
			}
		}
	}
	q.queues = NewShardQueues(q.Targets, queuesPerShard)
	return q
}

// NewShardQueues returns queuesPerShard queues for each target, in an order such that the queue at
// rank.ShardIndex(member, len(queues)) writes the member's shard.
func NewShardQueues(targets []commit.Target, queuesPerShard int) []commit.Queue {
	queues := make([]commit.Queue, len(targets)*queuesPerShard)
	for i := range queues {
		queues[i].Target = &targets[i%len(targets)]
	}
	return queues
}

// ShardQueue returns the first queue of a shard.
func (b *Compiled) ShardQueue(shard int) *commit.Queue { return &b.Queues.queues[shard] }

// MemberQueue returns the queue for the writes of member. A board with a league uses one queue per shard, so
// that members are assigned to groups in arrival order.
func (b *Compiled) MemberQueue(member string) *commit.Queue {
	if b.Spec.League != nil {
		return b.ShardQueue(b.ShardOf(member))
	}
	return &b.Queues.queues[rank.ShardIndex(member, len(b.Queues.queues))]
}

// NewMutation returns a mutation of the rows of key, usually a member, that is valid for this version only.
func (b *Compiled) NewMutation(key string, rowCount int, plan commit.PlanFunc) *commit.Mutation {
	return b.BindMutation(&commit.Mutation{Key: key, RowCount: rowCount, Plan: plan})
}

// BindMutation makes mutation valid for this version only, and returns it.
func (b *Compiled) BindMutation(mutation *commit.Mutation) *commit.Mutation {
	mutation.Version = b.Version
	if b.Handle != nil {
		mutation.IsStale = b.IsStale
	}
	return mutation
}

// RunMutations commits mutations whose keys are members, each through its member's queue.
func (b *Compiled) RunMutations(ctx context.Context, mutations ...*commit.Mutation) error {
	return commit.RunMutations(ctx, b.catalog.deps.Limiter, mutations, b.MemberQueue)
}

// MutateMember commits one mutation of the rows of member.
func (b *Compiled) MutateMember(ctx context.Context, member string, rowCount int, plan commit.PlanFunc) error {
	return b.RunMutations(ctx, b.NewMutation(member, rowCount, plan))
}
