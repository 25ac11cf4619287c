package write

import (
	"context"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// rankRetryTimeout bounds how long a committed submit waits for a shard that has already failed to answer once.
const rankRetryTimeout = 250 * time.Millisecond

// rankRetry has what is needed to read the ranks of a committed submit again. Only a board with several shards
// needs one, and such a board has no dense ranks.
type rankRetry struct {
	board   *board.Compiled
	ranking *board.Ranking
	member  string
	// entry is the encoded entry after the submit. It and previousSortKey may be empty.
	entry, previousSortKey []byte
}

// fillRanks reads the ranks of result, and leaves it unchanged if that fails. It follows a change of spec, which
// also makes the shards refuse the first read.
func (r *rankRetry) fillRanks(ctx context.Context, result *laureltype.Result) {
	ctx, cancel := context.WithTimeout(ctx, rankRetryTimeout)
	defer cancel()
	_ = r.board.Handle.Run(ctx, func(b *board.Compiled) error { // result.RankUnavailable reports a failure
		ranking := b.ParseRankingKey(r.ranking.Key())
		if ranking == nil || b.ID != r.board.ID || board.FindIncompatibleField(&r.board.Spec, &b.Spec) != "" {
			return nil
		}
		entryRank, total, err := r.readRank(ctx, b, ranking, r.entry)
		if err != nil {
			return err
		}
		previousRank, _, err := r.readRank(ctx, b, ranking, r.previousSortKey)
		if err != nil {
			return err
		}
		if len(r.entry) > 0 {
			result.Entry = b.DecodeEntry(r.member, r.entry, entryRank, total)
		}
		if result.Previous != nil {
			result.Previous.Rank = previousRank
		}
		result.RankUnavailable = false
		return nil
	})
}

// readRank returns the rank of value among the other members' entries, or 0 if value is empty.
func (r *rankRetry) readRank(ctx context.Context, b *board.Compiled, ranking *board.Ranking, value []byte) (valueRank, total int, err error) {
	if len(value) == 0 {
		return 0, 0, nil
	}
	reader := b.NewReader(ranking)
	defer reader.Release()
	call := &reader.Call
	call.AddQuery(b.RankStyle.ValueQuery(&ranking.Table, r.member, value))
	call.AddQuery(store.Query{Table: &ranking.Table, Seek: store.Get, Key: r.member})
	if err := reader.Read(ctx, call); err != nil {
		return 0, 0, err
	}
	valueRank = b.RankStyle.Rank(&call.Windows[0])
	if current := call.Windows[1].Value; len(current) > 0 && b.RankStyle.Outranks(&ranking.Table, current, value) {
		valueRank = max(valueRank-1, 1)
	}
	return valueRank, call.Windows[0].Total, nil
}
