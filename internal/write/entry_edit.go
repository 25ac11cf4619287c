package write

import (
	"bytes"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
)

// EntryEdit is a change to one member's entries in some rankings, other than a submit. It keeps the ranking
// states, the guard counters and the member's activity consistent with the entries.
//
// A commit.PlanFunc calls Declare. Its apply function calls EnsureAllOpen, and then GetEntry and SetEntry with
// indexes into the rankings.
type EntryEdit struct {
	Preconditions []board.WritePrecondition
	// CountersRow and ActivityRow are the member's. ActivityRow is declared only on a board with a member_ttl.
	CountersRow, ActivityRow commit.RowRef

	board          *board.Compiled
	member         string
	entryRows      []commit.RowRef
	reopenProgress board.ReopenProgress
}

// NewEntryEdit returns an edit of the entries of member in rankings.
func NewEntryEdit(b *board.Compiled, member string, rankings ...*board.Ranking) *EntryEdit {
	edit := &EntryEdit{
		Preconditions: make([]board.WritePrecondition, len(rankings)),
		board:         b,
		member:        member,
		entryRows:     make([]commit.RowRef, len(rankings)),
	}
	for i, ranking := range rankings {
		edit.Preconditions[i].Ranking = ranking
	}
	return edit
}

// Declare declares the edit's rows.
func (e *EntryEdit) Declare(tx *commit.Tx) {
	for i := range e.Preconditions {
		e.entryRows[i] = tx.DeclareRow(&e.Preconditions[i].Table, e.member)
		e.Preconditions[i].Declare(tx)
	}
	e.CountersRow = tx.DeclareRow(schema.GuardCountersTable, e.member)
	if e.board.HasMemberTTL() {
		e.ActivityRow = tx.DeclareRow(schema.ActivityTable, e.member)
	}
}

func (e *EntryEdit) ensureOpen(tx *commit.Tx, i int) (bool, error) {
	return e.Preconditions[i].EnsureOpen(tx, e.board, &e.reopenProgress)
}

// EnsureAllOpen is board.WritePrecondition.EnsureOpen for all the rankings.
func (e *EntryEdit) EnsureAllOpen(tx *commit.Tx) (bool, error) {
	for i := range e.Preconditions {
		if ready, err := e.ensureOpen(tx, i); !ready {
			return false, err
		}
	}
	return true, nil
}

// GetEntry returns the encoded entry in the ranking with index i, which is empty if there is none.
func (e *EntryEdit) GetEntry(tx *commit.Tx, i int) []byte { return tx.Get(e.entryRows[i]) }

// SetEntry replaces the entry in the ranking with index i, or deletes it if value is empty.
func (e *EntryEdit) SetEntry(tx *commit.Tx, i int, value []byte) {
	precondition, old := &e.Preconditions[i], e.GetEntry(tx, i)
	if bytes.Equal(old, value) {
		return
	}
	tx.Set(e.entryRows[i], value)
	precondition.RecordWrite(tx, e.board, true)
	fixedLen := e.board.Layout.FixedLen()
	if precondition.IsAssignments() || len(old) > 0 && len(value) > 0 && bytes.Equal(old[:fixedLen], value[:fixedLen]) {
		return // no score has changed
	}
	if tx.Exists(e.CountersRow) {
		tx.Set(e.CountersRow, schema.GuardCounters(tx.Get(e.CountersRow)).AddToTotals(0, 1))
	}
	if len(value) > 0 && e.board.HasMemberTTL() {
		recordActivity(tx, e.ActivityRow, []string{precondition.Scope})
	}
}
