// Package background runs goroutines that outlive the call that started them, so that closing a DB can
// cancel them and wait for them.
//
// Group.Go starts a plain goroutine. Group.Start starts a named Task, of which at most one per name runs at
// a time. Every and StartCleanup are those two with their errors logged.
package background

import (
	"context"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/wait"
)

// Group is a set of goroutines that share a context and stop together.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc
	logger *Logger

	// mu prevents a goroutine from starting once Stop is waiting.
	mu      sync.RWMutex
	running sync.WaitGroup
	tasks   sync.Map // name to *Task
}

// NewGroup returns an empty group that reports failures to logger.
func NewGroup(logger *Logger) *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel, logger: logger}
}

// Context returns the context that Stop cancels.
func (g *Group) Context() context.Context { return g.ctx }

// Stop cancels the group's context and waits for its goroutines.
func (g *Group) Stop() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}

// Go runs work in a goroutine. It returns false, and does nothing, if the group has stopped.
func (g *Group) Go(work func()) bool {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.running.Go(work)
	return true
}

// Start runs work in a goroutine, unless a task with the same name is running, in which case it returns
// that task and false. In a stopped group the task fails with apierror.ErrClosed.
//
// onDone, unless nil, receives the result of work once the name is free again. It is called only if started
// is true.
func (g *Group) Start(name string, work func(context.Context) error, onDone func(error)) (task *Task, started bool) {
	existing, running := g.tasks.Load(name)
	if !running {
		existing, running = g.tasks.LoadOrStore(name, NewTask())
	}
	if running {
		return existing.(*Task), false
	}
	created := existing.(*Task)
	finish := func(err error) {
		g.tasks.Delete(name)
		created.Finish(err)
	}
	started = g.Go(func() {
		finish(work(g.ctx))
		if onDone != nil {
			onDone(created.Err())
		}
	})
	if !started {
		finish(apierror.ErrClosed)
	}
	return created, started
}

// StartCleanup starts a task that Stop waits for but does not cancel. A failure is only logged, so the
// caller must be able to detect later that the cleanup is still due.
func (g *Group) StartCleanup(name string, work func(context.Context) error) {
	ctx := context.WithoutCancel(g.ctx)
	g.Start(name, func(context.Context) error { return work(ctx) }, func(err error) { g.logger.Report(ctx, name, err) })
}

// Every runs work repeatedly until the group stops, sleeping for interval before each run.
func (g *Group) Every(name string, interval time.Duration, work func(context.Context) error) {
	g.Go(func() {
		for wait.SleepContext(g.ctx, interval) {
			g.logger.Report(g.ctx, name, work(g.ctx))
		}
	})
}
