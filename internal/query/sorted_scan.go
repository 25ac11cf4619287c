package query

import (
	"context"
	"errors"
	"iter"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/index"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

// AllEntries yields every entry of view in rank order, each member once.
func (s *Service) AllEntries(ctx context.Context, view board.View) iter.Seq2[laureltype.Entry, error] {
	return func(yield func(laureltype.Entry, error) bool) {
		yieldEntries := func() error {
			for page, err := range s.ReadSorted(ctx, &view, 0) {
				if err != nil {
					return err
				}
				for _, entry := range page {
					if !yield(entry, nil) {
						return nil
					}
				}
			}
			return nil
		}
		err := yieldEntries()
		if errors.Is(err, laureltype.ErrBusy) {
			err = yieldEntries() // the ranking moved to the archive during the scan, which precedes the first entry
		}
		if err != nil {
			yield(laureltype.Entry{}, err)
		}
	}
}

// ReadSorted yields the first limit entries of view, or all if limit is 0, as pages in rank order in which
// each member occurs once. An error ends the sequence.
//
// Following cursors would miss a member who overtakes the cursor. For more than one page, it therefore scans
// the ranking by member and sorts it. Only members and numbers stay in memory; data goes to a dataSpool.
func (s *Service) ReadSorted(ctx context.Context, view *board.View, limit int) iter.Seq2[[]laureltype.Entry, error] {
	return func(yield func([]laureltype.Entry, error) bool) {
		if limit > 0 && limit <= laureltype.MaxLimit {
			page, err := s.ReadPage(ctx, view, laureltype.PageQuery{Limit: limit})
			yield(page.Entries, err)
			return
		}
		var scan sortedScan
		defer scan.spool.reset()
		if err := view.Read(ctx, func(reader *board.Reader) error { return scan.load(ctx, reader) }); err != nil {
			yield(nil, err)
			return
		}
		entryCount := scan.sorted.Len()
		if limit > 0 {
			entryCount = min(entryCount, limit)
		}
		ranks := scan.board.RankStyle.NewCounter(scan.table, 0, 0)
		for offset := 0; offset < entryCount; offset += laureltype.MaxLimit {
			query := store.Query{Table: scan.table, Seek: store.SeekStart, From: offset, Count: min(entryCount-offset, laureltype.MaxLimit)}
			window := scan.sorted.Execute(&query, new(store.Reply))
			page := scan.board.DecodeEntries(window.Rows, &ranks, window.Total)
			err := ctx.Err()
			for i := 0; i < len(page) && err == nil; i++ {
				page[i].Data, err = scan.spool.readData(page[i].Data)
			}
			if err == nil && view.WithProfiles {
				err = s.attachProfiles(ctx, view, pointersTo(page))
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(page, nil) {
				return
			}
		}
	}
}

// sortedScan is a copy of a ranking, whose rows have a reference into spool in place of their data.
type sortedScan struct {
	board  *board.Compiled
	table  *store.Table
	sorted *index.Table
	spool  dataSpool
}

func (s *sortedScan) load(ctx context.Context, reader *board.Reader) error {
	s.spool.reset() // View.Read calls load again if the spec has changed
	s.board, s.table = reader.Board, &reader.Ranking.Table
	builder, filter, fixedLen := index.NewBuilder(*s.table, 0), newFieldFilter(ctx, s.board), s.board.Layout.FixedLen()
	var buffer []byte
	err := s.board.ScanEntries(ctx, reader.Ranking, func(rows []store.StoredRow) error {
		for _, row := range rows {
			if !row.Hidden {
				value := filter.filterValue(row.Value)
				buffer = s.spool.appendReference(append(buffer[:0], value[:fixedLen]...), value[fixedLen:])
				builder.Add(row.Key, buffer)
			}
		}
		return s.spool.flushIfFull()
	})
	if err == nil {
		s.sorted = builder.Build()
	}
	return err
}
