package flush

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

// maxCatchUpPeriods bounds how far back a scheduled flush goes after downtime.
const maxCatchUpPeriods = 100

// ValidateSchedule validates a schedule of a Config whose sink is sink.
func ValidateSchedule(schedule laureltype.FlushSchedule, sink laureltype.Sink) error {
	switch {
	case sink == nil:
		return laureltype.Invalidf("Flushes", "need a destination; set Archive or Sink")
	case schedule.Every < time.Second || schedule.Top < 0:
		return laureltype.Invalidf("Flushes", "board %q has Every %s and Top %d; use at least 1s, and 0 or more", schedule.Board, schedule.Every, schedule.Top)
	}
	return validate.BoardName(schedule.Board)
}

// HasSchedules reports whether FlushDue can have anything to do.
func (s *Service) HasSchedules() bool { return len(s.deps.Schedules) > 0 }

// FlushDue runs the schedules that are due, unless another process is running them.
func (s *Service) FlushDue(ctx context.Context) (errs error) {
	for _, schedule := range s.deps.Schedules {
		if err := s.runIfDue(ctx, schedule); err != nil && !errors.Is(err, system.ErrLeaseHeld) {
			errs = errors.Join(errs, fmt.Errorf("board %q: %w", schedule.Board, err))
		}
	}
	return errs
}

func (s *Service) runIfDue(ctx context.Context, schedule laureltype.FlushSchedule) error {
	name := fmt.Sprintf("flush %s %s %s", schedule.Board, schedule.Period, schedule.Scope)
	readProgress := func(ctx context.Context) (progress schema.FlushProgress, isDue bool, err error) {
		row, err := s.deps.ProgressShard.Get(ctx, schema.FlushesTable, name)
		progress, hasRun := schema.DecodeFlushProgress(row)
		return progress, err == nil && (!hasRun || s.deps.Clock.Now().Sub(clock.ToTime(progress.LastRunAt)).Abs() >= schedule.Every), err
	}
	if _, isDue, err := readProgress(ctx); !isDue {
		return err
	}
	return s.deps.Leases.TryRun(ctx, name, func(ctx context.Context) error {
		// Another process may have run it before this one got the lease.
		progress, isDue, err := readProgress(ctx)
		if !isDue {
			return err
		}
		progress.LastRunAt = s.deps.Clock.NowMicros()
		if progress.LastFinalPeriod, err = s.flushRecentPeriods(ctx, schedule, progress.LastFinalPeriod); err != nil {
			return err
		}
		return s.deps.ProgressShard.Put(ctx, schema.FlushesTable, name, progress.Encode())
	})
}

// flushRecentPeriods flushes the current period, and the earlier ones back to lastFinalPeriod, so that none is
// missed after downtime. It returns the latest period that it flushed as closed, or else lastFinalPeriod.
func (s *Service) flushRecentPeriods(ctx context.Context, schedule laureltype.FlushSchedule, lastFinalPeriod string) (string, error) {
	handle, err := s.deps.Catalog.GetHandle(ctx, schedule.Board)
	if err != nil {
		return "", err
	}
	view, options := board.View{Handle: handle, Period: schedule.Period, Scope: schedule.Scope}, laureltype.FlushOptions{Top: schedule.Top}
	current, err := s.Flush(ctx, view, options)
	if err != nil || current.Period.ID == "all" {
		return lastFinalPeriod, err
	}
	latestClosed := ""
	view.Period = current.Period.ID
	for view.Ago = 1; view.Ago <= maxCatchUpPeriods; view.Ago++ {
		page, err := s.deps.Queries.ReadPage(ctx, &view, laureltype.PageQuery{Limit: 1})
		if err != nil {
			return "", err
		}
		if page.Period.ID == lastFinalPeriod {
			break
		}
		if page.Total > 0 {
			if _, err := s.Flush(ctx, view.PinToPeriod(page.Period.ID), options); err != nil {
				return "", err
			}
		}
		if page.Period.Closed {
			latestClosed = cmp.Or(latestClosed, page.Period.ID)
		}
		// A first run stops at the first closed period. If periods never close, only the previous one is flushed.
		if page.Period.Closed && lastFinalPeriod == "" || !page.Period.Closed && handle.Load().CloseAfter == laureltype.Forever {
			break
		}
	}
	return cmp.Or(latestClosed, lastFinalPeriod), nil
}
