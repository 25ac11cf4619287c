package store

import (
	"context"
	"errors"
	"iter"
	"time"
)

// ErrNotArchived means that the archive has no copy of the requested ranking.
var ErrNotArchived = errors.New("the archive has no such ranking")

// Archive is the SQL database paired with one store. It holds closed rankings and the store's backups.
// Package archive implements it. It is safe for concurrent use by many processes, and every method is safe to
// retry.
type Archive interface {
	Backups

	// Owner returns the identity of the store that is paired with the archive, or "" if there is none yet.
	Owner(ctx context.Context) (string, error)
	// Claim sets the owner to identity if the archive has none, and returns the resulting owner.
	Claim(ctx context.Context, identity string) (string, error)

	// Put stores a copy of ranking. pages yields the rows in sorted order, and each page is valid only until
	// the next. The copy becomes visible, replacing any copy with a lower Revision, only after pages has
	// ended without error and the row count in SQL has been verified. An existing copy with the same or a
	// higher Revision is kept.
	Put(ctx context.Context, ranking ArchivedRanking, pages iter.Seq2[[]ArchivedRow, error]) error
	// Revision returns the revision of the ranking's copy, or ErrNotArchived.
	Revision(ctx context.Context, id RankingID) (uint64, error)
	// Read resets reply and executes queries against a single copy of the ranking, with the semantics of a
	// Store. It omits hidden and erased members. Its running time does not grow with the ranking's size.
	Read(ctx context.Context, id RankingID, queries []Query, reply *Reply) error
	// Rows iterates over the ranking's copy in sorted order, omitting erased members. The caller owns each
	// page.
	Rows(ctx context.Context, id RankingID) iter.Seq2[[]StoredRow, error]
	// Delete removes all copies of a ranking.
	Delete(ctx context.Context, id RankingID) error
	// DeleteBoard removes all data that belongs to boardID.
	DeleteBoard(ctx context.Context, boardID string) error
	// DeleteStandings removes the standings that were flushed under boardName before flushedBefore, or all of
	// them if flushedBefore is zero.
	DeleteStandings(ctx context.Context, boardName string, flushedBefore time.Time) error

	// Hide hides or unhides member in every current and future copy of the board's rankings. It returns the
	// rankings whose copies contain member.
	Hide(ctx context.Context, boardID, member string, hidden bool) ([]RankingID, error)
	// RankingsWith returns the rankings, across all boards, whose copies contain member.
	RankingsWith(ctx context.Context, member string) ([]RankingID, error)
	// Erase removes the name, numbers and data of member from every copy and from flushed standings, across
	// all boards. It returns the rankings whose copies contained member.
	Erase(ctx context.Context, member string) ([]RankingID, error)

	Close() error
}

// RankingID identifies a ranking. BoardID distinguishes a board from a deleted one with the same name.
type RankingID struct {
	BoardID, Period, Scope string
}

// ArchivedRanking describes a copy of a ranking.
type ArchivedRanking struct {
	RankingID
	// Board is the board's name.
	Board string
	// Start and End are zero if the period is unbounded on that side.
	Start, End time.Time
	Table      Table
	// Revision is less than 2^63.
	Revision uint64
}

// ArchivedRow is a raw row together with its decoded fields, for users who query the archive in SQL.
type ArchivedRow struct {
	Row
	Rank int
	// Score is a decimal number. Values and Data are JSON objects, or empty.
	Score        string
	Time         time.Time
	Values, Data []byte
}

// StoredRow is a raw row read back from the archive.
type StoredRow struct {
	Row
	Hidden bool
}
