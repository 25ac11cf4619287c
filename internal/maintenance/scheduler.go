// Package maintenance schedules the background work of all components, and collects the metrics of a DB.
//
// Every process runs the same loops, and leases keep two from doing the same work:
//
//  1. Once a second, pollBoards asks package lifecycle what is due on each board.
//  2. For each kind of due work, a boardJob starts under a lease of its own, so that archiving a large ranking
//     or waiting for SQL never delays the closing of a period.
//  3. Separate loops deliver events, collect garbage, run scheduled flushes and follow the store with its backup.
package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/boardcopy"
	"github.com/laurel/laurel/internal/delivery"
	"github.com/laurel/laurel/internal/flush"
	"github.com/laurel/laurel/internal/lifecycle"
	"github.com/laurel/laurel/internal/moderation"
	"github.com/laurel/laurel/internal/recovery"
	"github.com/laurel/laurel/internal/rollup"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
)

const (
	pollInterval = time.Second
	// pollBoards sleeps for pollPause after every boardsPerPause boards.
	boardsPerPause = 100
	pollPause      = 50 * time.Millisecond
	// maxConcurrentBoards is how many boards one process runs each boardJob on at once.
	maxConcurrentBoards = 8
)

// Deps are the dependencies of a Scheduler.
type Deps struct {
	Catalog    *board.Catalog
	Leases     *system.Leases
	Lifecycle  *lifecycle.Service
	Moderation *moderation.Service
	Recovery   *recovery.Service
	Deliveries *delivery.Service
	Flushes    *flush.Service
	Copies     *boardcopy.Service
	Monitor    *Monitor
	Jobs       *background.Group
	Logger     *background.Logger
}

// Scheduler runs the background work of a DB.
type Scheduler struct {
	deps      Deps
	boardJobs []*boardJob
}

// boardJob is one kind of work on a board.
type boardJob struct {
	// name is part of the name of its lease.
	name    string
	isDue   func(*lifecycle.PendingWork) bool
	run     func(context.Context, *board.Compiled, *lifecycle.PendingWork) error
	running *semaphore.Weighted
}

// NewScheduler returns a Scheduler. It does nothing until Start or RunOnce is called.
func NewScheduler(deps Deps) *Scheduler {
	jobs := []*boardJob{{
		name:  "close",
		isDue: func(work *lifecycle.PendingWork) bool { return work.HasCloseWork() && !work.Board.Definition.Moved },
		run: func(ctx context.Context, _ *board.Compiled, work *lifecycle.PendingWork) error {
			return deps.Lifecycle.CloseDue(ctx, work)
		},
	}, {
		name:  "archive",
		isDue: func(work *lifecycle.PendingWork) bool { return work.HasUnfinishedBans || work.HasArchiveWork() },
		run: func(ctx context.Context, b *board.Compiled, work *lifecycle.PendingWork) error {
			return cmp.Or(deps.Moderation.ResumeBans(ctx, b), deps.Lifecycle.ArchiveDue(ctx, work))
		},
	}, {
		name:  "rollup",
		isDue: func(work *lifecycle.PendingWork) bool { return rollup.IsPending(work.Board) },
		run: func(ctx context.Context, b *board.Compiled, _ *lifecycle.PendingWork) error {
			return rollup.Run(ctx, deps.Catalog, b.Handle)
		},
	}, {
		name:  "events",
		isDue: func(work *lifecycle.PendingWork) bool { return work.HasEvents },
		run: func(ctx context.Context, b *board.Compiled, _ *lifecycle.PendingWork) error {
			return deps.Lifecycle.DrainOutbox(ctx, b)
		},
	}}
	for _, job := range jobs {
		job.running = semaphore.NewWeighted(maxConcurrentBoards)
	}
	return &Scheduler{deps: deps, boardJobs: jobs}
}

// Start starts the loops, which run until Deps.Jobs stops.
func (s *Scheduler) Start() {
	jobs := s.deps.Jobs
	jobs.Every("maintenance", pollInterval, s.pollBoards)
	jobs.Go(s.deps.Deliveries.Run)
	jobs.Every("garbage collection", pollInterval, s.collectGarbage)
	if s.deps.Flushes.HasSchedules() {
		jobs.Every("scheduled flush", pollInterval, s.deps.Flushes.FlushDue)
	}
	if s.deps.Recovery.HasBackup() {
		jobs.Every("backup", pollInterval, s.deps.Recovery.FollowStore)
	}
}

// RunOnce does all the work that is due, and waits for it. It skips work that another process is doing.
func (s *Scheduler) RunOnce(ctx context.Context) error {
	var boardErrs error
	listErr := s.deps.Catalog.ForEachBoard(ctx, func(name string, handle *board.Handle, err error) {
		if handle != nil {
			for _, job := range s.boardJobs {
				err = errors.Join(err, s.runBoardJob(ctx, handle, job))
			}
		}
		if err != nil {
			boardErrs = errors.Join(boardErrs, fmt.Errorf("board %q: %w", name, err))
		}
	})
	return apierror.Convert(errors.Join(
		boardErrs, listErr, s.collectGarbage(ctx), s.deps.Flushes.FlushDue(ctx), s.deps.Deliveries.DeliverDue(ctx), s.deps.Recovery.SyncAll(ctx)))
}

func (s *Scheduler) collectGarbage(ctx context.Context) error {
	return errors.Join(s.deps.Moderation.ResumeErasures(ctx), s.deps.Recovery.PurgeDeletedBoards(ctx))
}

// pollBoards polls each board, and starts the jobs that are due on it.
func (s *Scheduler) pollBoards(ctx context.Context) error {
	s.deps.Monitor.checkDisk()
	boardCount := 0
	return s.deps.Catalog.ForEachBoard(ctx, func(name string, handle *board.Handle, err error) {
		if boardCount++; boardCount%boardsPerPause == 0 {
			wait.SleepContext(ctx, pollPause)
		}
		if err == nil {
			err = handle.Run(ctx, func(b *board.Compiled) error { return s.startDueJobs(ctx, b) })
		}
		if !errors.Is(err, laureltype.ErrBoardNotFound) {
			s.deps.Logger.Report(ctx, "maintenance of board "+name, err)
		}
	})
}

func (s *Scheduler) startDueJobs(ctx context.Context, b *board.Compiled) error {
	work, err := s.deps.Lifecycle.PollPendingWork(ctx, b)
	if err != nil {
		return err
	}
	for _, job := range s.boardJobs {
		if !b.Definition.WriteLocked && !job.isDue(work) {
			continue
		}
		name := job.name + " board " + b.Name
		s.deps.Jobs.Start(name, func(ctx context.Context) error {
			if err := job.running.Acquire(ctx, 1); err != nil {
				return err
			}
			defer job.running.Release(1)
			return s.runBoardJob(ctx, b.Handle, job)
		}, func(err error) { s.deps.Logger.Report(ctx, name, err) })
	}
	return nil
}

// runBoardJob runs job on a board if it is due. The lease only avoids duplicate work: every step is idempotent.
func (s *Scheduler) runBoardJob(ctx context.Context, handle *board.Handle, job *boardJob) error {
	err := handle.Run(ctx, func(b *board.Compiled) error {
		if b.Definition.WriteLocked {
			return s.deps.Copies.CleanUpAbandoned(ctx, b.Name, &b.Definition)
		}
		if work, err := s.deps.Lifecycle.PollPendingWork(ctx, b); err != nil || !job.isDue(work) {
			return err
		}
		return s.deps.Leases.TryRun(ctx, job.name+" "+b.ID, func(ctx context.Context) error {
			// The previous holder of the lease may have done some of the work.
			work, err := s.deps.Lifecycle.PollPendingWork(ctx, b)
			if err != nil {
				return err
			}
			return job.run(ctx, b, work)
		})
	})
	if errors.Is(err, laureltype.ErrBoardNotFound) {
		return nil
	}
	return system.IgnoreContention(err)
}
