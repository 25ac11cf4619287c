package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
)

const readThroughTimeout = 30 * time.Second

// ReadThrough loads member from the source if they have no entry in ranking. Concurrent calls share one load.
func (s *Service) ReadThrough(ctx context.Context, handle *board.Handle, ranking *board.Ranking, member string) error {
	view := &board.View{Handle: handle, Period: ranking.Period.ID, Scope: ranking.Scope}
	if isMissing, err := isMemberMissing(ctx, view, member); !isMissing {
		return err
	}
	task, _ := s.deps.Tasks.Start("load "+handle.Name+"\x00"+ranking.Key()+"\x00"+member, func(groupCtx context.Context) error {
		// The load has the values of the first caller's context, but outlives it, because others may be waiting.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readThroughTimeout)
		defer cancel()
		defer context.AfterFunc(groupCtx, cancel)()
		isMissing, err := isMemberMissing(ctx, view, member)
		if isMissing {
			err = handle.Run(ctx, func(b *board.Compiled) error { return s.insertMissingEntries(ctx, b, view.Period, member) })
		}
		if err != nil && groupCtx.Err() != nil {
			return apierror.ErrClosed
		}
		return apierror.BeforeWrite(err)
	}, nil)
	return task.Wait(ctx)
}

func isMemberMissing(ctx context.Context, view *board.View, member string) (isMissing bool, err error) {
	err = view.Read(ctx, func(reader *board.Reader) error {
		entry, err := reader.Board.GetEntry(ctx, reader.Ranking, member)
		isMissing = err == nil && entry == nil
		return err
	})
	return isMissing, err
}

// insertMissingEntries inserts the source's entries of member into the rankings in which they have none.
func (s *Service) insertMissingEntries(ctx context.Context, b *board.Compiled, periodID, member string) error {
	view := &board.View{Handle: b.Handle}
	// With several period kinds, a row that names no period could be the total of any of them.
	if len(b.Kinds) == 1 {
		view.Period = periodID
	}
	request, err := s.newSourceRequest(b, view, 1)
	if err != nil {
		return err
	}
	replacements, err := request.findMemberDifferences(ctx, member, false)
	if err != nil {
		return err
	}
	inserts, err := s.dropExcludedInserts(ctx, b, slices.DeleteFunc(replacements, func(change replacement) bool { return !change.isInsert() }))
	if err != nil {
		return err
	}
	return commitReplacements(ctx, b, inserts)
}
