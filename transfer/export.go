package transfer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/laurel/laurel"
)

// ExportOptions select the format and content of an export.
type ExportOptions struct {
	// Format is csv (the default), jsonl or xlsx.
	Format string
	// Ranking selects one ranking of the board. If it is nil, every ranking is exported.
	Ranking *laurel.View
}

const bufferBytes = 64 << 10

// An entryWriter encodes entries in one export format.
type entryWriter interface {
	writeEntry(period, scope string, e *laurel.Entry) error
	finish() error
}

// Export writes the entries of board to w, one ranking at a time in rank order, and returns their number.
// Importing the output into a board with the same spec restores the rankings.
//
// Each ranking is sorted before it is written, with its data in a temporary file if that is large.
// A member who is in the ranking for the whole call appears
// exactly once, with a score that they had during the call, and the ranks follow from those scores. After an
// error, the output is incomplete.
func Export(ctx context.Context, board *laurel.Board, w io.Writer, opts ExportOptions) (entries int, err error) {
	info, err := board.Info(ctx)
	if err != nil {
		return 0, err
	}
	var columns []string
	for _, c := range info.Spec.Columns {
		columns = append(columns, c.Name)
	}
	e := &exportSink{}
	switch opts.Format {
	case "", "csv":
		e.out = newCSVWriter(w, columns)
	case "jsonl":
		e.out = newJSONLinesWriter(w)
	case "xlsx":
		workbook, err := newXLSXWriter(w, columns)
		if err != nil {
			return 0, err
		}
		defer workbook.file.Close()
		e.out = workbook
	default:
		return 0, laurel.ErrInvalid.FieldErrorf("format", "%.40q is not one of csv, jsonl, xlsx", opts.Format)
	}
	if opts.Ranking != nil {
		err = e.exportRanking(ctx, *opts.Ranking)
	} else {
		err = e.exportAllRankings(ctx, board)
	}
	if err != nil {
		return e.entryCount, err
	}
	return e.entryCount, e.out.finish()
}

// exportSink is a laurel.Sink that writes a file.
type exportSink struct {
	out        entryWriter
	entryCount int
	// writeErr is the error from out, which View.Flush would report as ErrUnavailable.
	writeErr error
}

func (e *exportSink) exportAllRankings(ctx context.Context, board *laurel.Board) error {
	for ranking, err := range board.AllRankings(ctx) {
		if err == nil {
			err = e.exportRanking(ctx, board.Period(ranking.Period.ID).Scope(ranking.Scope))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exportSink) exportRanking(ctx context.Context, view laurel.View) error {
	_, err := view.Flush(ctx, laurel.FlushOptions{Sink: e})
	if e.writeErr == nil && errors.Is(err, laurel.ErrBusy) {
		// The ranking was archived while it was being read, so none of it has been written yet.
		_, err = view.Flush(ctx, laurel.FlushOptions{Sink: e})
	}
	return cmp.Or(e.writeErr, err)
}

func (e *exportSink) Flush(ctx context.Context, ranking laurel.Flushed, pages iter.Seq2[[]laurel.Entry, error]) error {
	for page, err := range pages {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i := range page {
			if e.writeErr = e.out.writeEntry(ranking.Period.ID, ranking.Scope, &page[i]); e.writeErr != nil {
				return e.writeErr
			}
			e.entryCount++
		}
	}
	return nil
}
