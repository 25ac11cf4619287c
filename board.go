package laurel

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"

	"github.com/laurel/laurel/internal/boardcopy"
	"github.com/laurel/laurel/internal/paging"
)

// Board accepts submits, and as a View reads the overall ranking of its first period kind. It refers to the
// board by name, so it keeps working when any process changes the spec, or deletes and recreates the board.
type Board struct{ View }

// Name returns the board's name.
func (b *Board) Name() string { return b.view.Handle.Name }

// Info returns the board's name and its current spec.
func (b *Board) Info(ctx context.Context) (BoardInfo, error) {
	return b.db.catalog.GetInfo(ctx, b.Name())
}

// Submit applies a submission to all its open rankings, or to none, and returns when that is durable.
// Concurrent calls share commits, so throughput grows with the number of callers.
func (b *Board) Submit(ctx context.Context, submission Submission) (Result, error) {
	return b.db.writes.Submit(ctx, b.view.Handle, &submission)
}

// SubmitBatch applies up to 10,000 submissions in order. Each succeeds or fails independently, and has its
// outcome at the same index. An error means that none was attempted.
func (b *Board) SubmitBatch(ctx context.Context, submissions []Submission) ([]Outcome, error) {
	return b.db.writes.SubmitBatch(ctx, b.view.Handle, submissions)
}

// Enqueue submits without waiting for the store, in order with the caller's other submits for the member. If
// it returns nil, onDone is called once with what Submit would have returned, at the latest before DB.Close
// returns. With a nil onDone, a failure is logged. Enqueue blocks, until ctx ends, only while about 50,000
// earlier submits have yet to report, or when a league moves on to a later period.
//
// Callbacks run one at a time. They may call Submit and read, but not Enqueue or DB.Close, which wait for them.
func (b *Board) Enqueue(ctx context.Context, submission Submission, onDone func(Result, error)) error {
	return b.db.writes.Enqueue(ctx, b.view.Handle, &submission, onDone)
}

// Remove removes a member from every open ranking of the board. It is not an error if they have no entry.
func (b *Board) Remove(ctx context.Context, member string) error {
	return b.db.writes.Remove(ctx, b.view.Handle, nil, member)
}

// SetData replaces the data of a member's entries in every open ranking of the board, without changing any
// rank. Nil data removes it. If the member has no such entry, the error is ErrMemberNotFound.
func (b *Board) SetData(ctx context.Context, member string, data json.RawMessage) error {
	return b.db.writes.SetData(ctx, b.view.Handle, nil, member, data)
}

// Rankings lists the periods and scopes that have entries.
func (b *Board) Rankings(ctx context.Context, query RankingsQuery) (RankingList, error) {
	return b.view.Handle.ListRankings(ctx, query)
}

// AllRankings yields every ranking that has entries. An error ends the sequence.
func (b *Board) AllRankings(ctx context.Context) iter.Seq2[Ranking, error] {
	return paging.All(func(cursor string) ([]Ranking, string, error) {
		list, err := b.Rankings(ctx, RankingsQuery{Cursor: cursor})
		return list.Rankings, list.Next, err
	})
}

// CopyOptions are the options of [Board.Copy].
type CopyOptions struct {
	// To is the destination DB. It defaults to the board's own. Another DB also receives the members' profiles.
	To *DB
	// Name defaults to the board's. Within one DB, the copy then replaces the board.
	Name string
	// Spec defaults to the board's. Columns are matched by name, a new column starts at 0, and the rankings of
	// a period kind that it lacks are omitted.
	Spec *Spec
	// Force allows a copy to replace the board although it omits a column or rankings with entries, and allows
	// a Spec that would need PutOptions.Force.
	Force bool
	// Move, with To, leaves the board read-only, so that no submit lands behind the copy.
	Move bool
	// Progress receives the counts so far.
	Progress func(RebuildReport)
}

// Copy creates a board with this board's entries, past periods included, and its bans, reviews and remembered
// ids. This is how a board gets another spec, another number of shards or another store.
//
// Until it has finished, the board can be read, and writes to it return ErrBusy. The copy is verified against
// the board. If anything fails, or the process dies, the copy is deleted and the board is unchanged.
func (b *Board) Copy(ctx context.Context, options CopyOptions) (CopyReport, error) {
	return b.db.copies.Copy(ctx, b.Name(), boardcopy.Options{
		Destination: cmp.Or(options.To, b.db).copies,
		Name:        options.Name, Spec: options.Spec, Force: options.Force, Move: options.Move, Progress: options.Progress,
	})
}
