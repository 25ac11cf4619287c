package board

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// Reader reads one ranking, from the store or from the archive. Every snapshot of a shard includes the
// ranking's state, which says where its entries are.
type Reader struct {
	Board   *Compiled
	Ranking *Ranking
	// Call is reusable memory for the reader's user.
	Call rank.Call
	// SkipMarkers saves a read if the ranking was never written. DescribePeriod may then miss that it is closed.
	SkipMarkers bool

	shards rank.Shards
	// What the states that were read so far have shown.
	exists, forceClosed, deleting, evicted bool
}

var (
	readerPool = sync.Pool{New: func() any { return new(Reader) }}
	errEvicted = errors.New("the ranking's entries have been evicted from the store")
)

// NewReader returns a reader of the current state of ranking. The caller must release it.
func (b *Compiled) NewReader(ranking *Ranking) *Reader { return b.newReader(ranking, &b.Shards) }

// NewSiblingReader returns a reader of another ranking, which may be as stale as r. The caller must release it.
func (r *Reader) NewSiblingReader(ranking *Ranking) *Reader {
	return r.Board.newReader(ranking, &r.shards)
}

func (b *Compiled) newReader(ranking *Ranking, shards *rank.Shards) *Reader {
	r := readerPool.Get().(*Reader)
	r.Board, r.Ranking, r.shards = b, ranking, *shards
	r.shards.Observer = r
	return r
}

// Release ends the use of the reader and of its Call.
func (r *Reader) Release() {
	*r = Reader{Call: rank.Call{Request: store.Request{Queries: r.Call.Queries[:0]}, Reply: r.Call.Reply}}
	readerPool.Put(r)
}

// ObservedRow implements rank.RowObserver.
func (r *Reader) ObservedRow() store.Query {
	return store.Query{Table: schema.StatesTable, Seek: store.Get, Key: r.Ranking.Key()}
}

// Observe implements rank.RowObserver.
func (r *Reader) Observe(row []byte) error {
	state := schema.DecodeRankingState(row)
	r.exists = r.exists || state.Phase != schema.PhaseAbsent
	r.forceClosed = r.forceClosed || state.ForceClosed
	r.deleting = r.deleting || state.Phase == schema.PhaseDeleting
	if state.IsEvicted() {
		return errEvicted
	}
	return nil
}

// Read implements rank.Reader.
func (r *Reader) Read(ctx context.Context, call *rank.Call) error {
	if !r.evicted {
		err := r.shards.Read(ctx, call)
		if err == nil && !r.exists && !r.SkipMarkers {
			return r.readMarkers(ctx)
		}
		if err == nil || !errors.Is(err, errEvicted) {
			return err
		}
		r.evicted = true
	}
	if r.deleting {
		call.Windows = make([]store.Window, len(call.Queries))
		return nil
	}
	archive, err := r.Board.catalog.deps.Archive.Get(ctx)
	if err == nil {
		err = archive.Read(ctx, r.Board.ArchiveID(r.Ranking), call.Queries, &call.Reply)
	}
	return r.Board.WrapArchiveError(r.Ranking, err)
}

// readMarkers finds out whether a ranking that was never written has been closed with its period or its scope.
func (r *Reader) readMarkers(ctx context.Context) error {
	call := rank.NewCall()
	defer call.Release()
	call.AddQuery(store.Query{Table: schema.StatesTable, Seek: store.Get, Key: r.Ranking.Period.ID})
	call.AddQuery(store.Query{Table: schema.StatesTable, Seek: store.Get, Key: r.Ranking.ScopeKey()})
	if err := r.Board.QueryShards.ReadShard(ctx, 0, call); err != nil {
		return err
	}
	for i := range call.Windows {
		r.forceClosed = r.forceClosed || schema.DecodeRankingState(call.Windows[i].Value).ForceClosed
	}
	return nil
}

// DescribePeriod returns the ranking's period. It is also Closed if the reads so far found it force-closed.
func (r *Reader) DescribePeriod() laureltype.Period {
	described := r.Board.DescribePeriod(r.Ranking)
	described.Closed = described.Closed || r.forceClosed
	return described
}

// WrapArchiveError returns ErrUnavailable for err, an error of reading ranking from the archive, or nil if err is.
func (b *Compiled) WrapArchiveError(ranking *Ranking, err error) error {
	if err == nil {
		return nil
	}
	return laureltype.ErrUnavailable.Wrap(fmt.Errorf("period %s of board %q is in the archive: %w", ranking.Period.ID, b.Name, err))
}

// CountEntries returns the number of entries in ranking.
func (b *Compiled) CountEntries(ctx context.Context, ranking *Ranking) (int, error) {
	reader := b.NewReader(ranking)
	defer reader.Release()
	return rank.CountRows(ctx, reader.Read, &ranking.Table)
}

// GetEntries returns the encoded entries of members in ranking. That of a member without one is nil.
func (b *Compiled) GetEntries(ctx context.Context, ranking *Ranking, members ...string) ([][]byte, error) {
	reader := b.NewReader(ranking)
	defer reader.Release()
	return rank.GetRows(ctx, reader.Read, &ranking.Table, members...)
}

// GetEntry is GetEntries for one member.
func (b *Compiled) GetEntry(ctx context.Context, ranking *Ranking, member string) ([]byte, error) {
	values, err := b.GetEntries(ctx, ranking, member)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}
