package query

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/laureltype"
)

const (
	defaultHistoryPeriods = 30
	maxHistoryPeriods     = 400
	maxConcurrentPeriods  = 8
)

// ReadHistory returns the standings of member in periodCount periods, from that of view backward. It omits
// the periods in which the member has no entry.
func (s *Service) ReadHistory(ctx context.Context, view *board.View, member string, periodCount int) ([]laureltype.Standing, error) {
	if periodCount < 0 || periodCount > maxHistoryPeriods {
		return nil, laureltype.Invalidf("periods", "is %d; use 1-%d", periodCount, maxHistoryPeriods)
	}
	periodCount = cmp.Or(periodCount, defaultHistoryPeriods)
	var latest *board.Ranking
	err := view.Handle.Run(ctx, func(b *board.Compiled) (err error) {
		latest, err = view.Resolve(b)
		return err
	})
	if err != nil {
		return nil, err
	}
	if latest.Period.Kind.Unit == period.All {
		periodCount = 1
	}
	standings := make([]laureltype.Standing, periodCount)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentPeriods)
	for ago := range standings {
		earlier := &board.View{Handle: view.Handle, Period: latest.Period.ID, Scope: view.Scope, Ago: ago}
		group.Go(func() (err error) {
			if standings[ago], err = s.ReadStanding(ctx, earlier, member); errors.Is(err, laureltype.ErrMemberNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(standings, func(standing laureltype.Standing) bool { return standing.Member == "" }), nil
}
