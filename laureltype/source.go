package laureltype

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// Source is the system of record from which boards can be rebuilt, usually the user's own database. Its
// rows are final entries, one per member of a ranking, not events.
type Source interface {
	// Boards lists the boards that the source has rows for.
	Boards(ctx context.Context) ([]string, error)
	// Rows iterates over the rows in pages, in any order. The caller owns each page that it receives.
	// An error ends the iteration, and prevents a rebuild from removing any entry.
	Rows(ctx context.Context, q SourceQuery) iter.Seq2[[]SourceRow, error]
	// Member returns the rows of one member, or none if the source does not have the member.
	Member(ctx context.Context, q SourceQuery, member string) ([]SourceRow, error)
}

// SourceQuery identifies the ranking that is requested from a Source.
type SourceQuery struct {
	Board string
	Spec  Spec
	// Period is empty if the call specified none. On a board with calendar periods, each row must then
	// specify its own.
	Period Period
	Scope  string
	// PageSize is the requested number of rows per page.
	PageSize int
}

// SourceRow is a member's entry in one ranking of a Source.
type SourceRow struct {
	// Board, Period (an id) and Scope default to those of the query. A row for another board is ignored.
	// A Scope that points to "" selects the overall ranking.
	Board, Period string
	Scope         *string

	Member string
	// Score is for a board without columns, and Values for one with columns. An omitted column is 0.
	Score  Number
	Values map[string]Number
	// Time breaks ties. If it is zero, an entry whose numbers already match keeps its time, and any other
	// entry gets the current time.
	Time time.Time
	// Data, unless nil, replaces the entry's data. JSON null removes it.
	Data json.RawMessage

	// Err, if set, is the reason why the row could not be read. The member's entry is then left unchanged.
	Err error
}
