package integration

import (
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel"
)

// fakeSource is an in-memory laurel.Source.
type fakeSource struct {
	mu     sync.Mutex
	rows   []laurel.SourceRow
	boards []string
	// Rows calls afterFirstPage and Member calls onFetch, if set. Each returns the hook's error.
	afterFirstPage, onFetch func(context.Context) error
	fetchCount              atomic.Int32
}

func newFakeSource(rows ...laurel.SourceRow) *fakeSource { return &fakeSource{rows: rows} }

func newSourceRow(member string, score int64) laurel.SourceRow {
	return laurel.SourceRow{Member: member, Score: laurel.Int(score)}
}

func (s *fakeSource) configureSource(config *laurel.Config) { config.Source = s }

func (s *fakeSource) setRows(rows ...laurel.SourceRow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows = rows
}

func (s *fakeSource) cloneRows() []laurel.SourceRow {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rows)
}

func (s *fakeSource) Boards(context.Context) ([]string, error) { return s.boards, nil }

func (s *fakeSource) Rows(ctx context.Context, q laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(yield func([]laurel.SourceRow, error) bool) {
		for i, page := range slices.Collect(slices.Chunk(s.cloneRows(), q.PageSize)) {
			if i == 1 && s.afterFirstPage != nil {
				if err := s.afterFirstPage(ctx); err != nil {
					yield(nil, err)
					return
				}
			}
			// Simulate a source that stops without returning an error when ctx is cancelled.
			if ctx.Err() != nil || !yield(page, nil) {
				return
			}
		}
	}
}

func (s *fakeSource) Member(ctx context.Context, _ laurel.SourceQuery, member string) ([]laurel.SourceRow, error) {
	s.fetchCount.Add(1)
	rows := slices.DeleteFunc(s.cloneRows(), func(r laurel.SourceRow) bool { return r.Member != member })
	if s.onFetch != nil {
		return rows, s.onFetch(ctx)
	}
	return rows, nil
}
