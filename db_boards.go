package laurel

import (
	"context"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
)

func toPublicBoard(handle *board.Handle, err error) (*Board, error) {
	if err != nil {
		return nil, err
	}
	return handle.Public.(*Board), nil
}

// Board returns an existing board. It reads the store only the first time, so a board that another process
// has deleted causes ErrBoardNotFound only when it is used.
func (db *DB) Board(ctx context.Context, name string) (*Board, error) {
	return toPublicBoard(db.catalog.GetHandle(ctx, name))
}

// EnsureBoard returns a board, and creates it if it is missing. It never changes one: if the board has another
// spec, the error is ErrSpecConflict.
func (db *DB) EnsureBoard(ctx context.Context, name string, spec Spec) (*Board, error) {
	return toPublicBoard(db.catalog.EnsureBoard(ctx, name, spec))
}

// PutBoard creates a board or replaces its spec, and reports whether it created it. Once a board has entries,
// a change that would reorder, reinterpret, delete or misstate them is refused with ErrSpecConflict.
func (db *DB) PutBoard(ctx context.Context, name string, spec Spec) (b *Board, created bool, err error) {
	return db.PutBoardWith(ctx, name, spec, PutOptions{})
}

// PutBoardWith is PutBoard with options.
func (db *DB) PutBoardWith(ctx context.Context, name string, spec Spec, options PutOptions) (b *Board, created bool, err error) {
	handle, created, err := db.catalog.PutBoard(ctx, name, spec, options)
	b, err = toPublicBoard(handle, err)
	return b, created, err
}

// DeleteBoard deletes a board with all its entries.
func (db *DB) DeleteBoard(ctx context.Context, name string) error {
	return db.catalog.DeleteBoard(ctx, name, "")
}

// Boards lists the boards by name.
func (db *DB) Boards(ctx context.Context) ([]BoardInfo, error) { return db.catalog.ListBoards(ctx) }

// SubmitBatch is [Board.SubmitBatch] for submissions that each name their board.
func (db *DB) SubmitBatch(ctx context.Context, submissions []BoardSubmission) ([]Outcome, error) {
	return db.writes.SubmitMultiBoardBatch(ctx, submissions)
}

// Import checks all the rows, and only then creates the board if need be and writes them, in order. Each row
// counts once, however often an import is interrupted and run again.
//
// The check includes errors that depend on what the board holds, such as a ban, the cap on scopes or a sum that
// overflows. Two kinds can still occur only while writing: one that another writer causes meanwhile, and an id
// that is reused among the rows after their first million. The other rows are then still written, and without
// SkipBad the error is that of the first such row.
func (db *DB) Import(ctx context.Context, boardName string, request Import) (ImportReport, error) {
	return db.importer.Import(ctx, boardName, &request)
}

// RebuildAll rebuilds each board that the source lists. A board that fails stops no other, and has its error
// both in its report and in the call's error.
func (db *DB) RebuildAll(ctx context.Context, options RebuildOptions) ([]RebuildReport, error) {
	if err := db.systemShards.AcceptLoss(ctx); err != nil {
		return nil, apierror.Convert(err)
	}
	return db.reconcile.RebuildAll(ctx, options)
}
