package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/modeltest"
	"github.com/laurel/laurel/internal/wait"
)

const (
	workerCount, membersPerWorker = 8, 12
	playerCount                   = workerCount * membersPerWorker
	retryInterval                 = 200 * time.Millisecond
)

// operationInterval returns a worker's delay between operations. It is shorter in a short run, so that rare
// operations still occur.
func operationInterval() time.Duration { return min(*runDuration/150, 100*time.Millisecond) }

// worker runs one operation at a time on members that no other worker writes, and retries it until the outcome is
// known. The model is therefore exact for the worker's members whenever the worker reads.
type worker struct {
	*testEnv
	ctx             context.Context
	rand            *rand.Rand
	clock           simulatedClock
	index           int
	submissionCount int
	// lastSubmission is the most recent acknowledged submission.
	lastSubmission *laurel.BoardSubmission
}

func (env *testEnv) newWorker(ctx context.Context, index int) *worker {
	return &worker{testEnv: env, ctx: ctx, rand: rand.New(rand.NewPCG(*seed, uint64(index+1))), clock: env.config.Clock, index: index}
}

func runPeriodically(ctx context.Context, interval time.Duration, step func() error) error {
	for wait.SleepContext(ctx, interval) {
		if err := step(); err != nil {
			return fmt.Errorf("at %s: %w", time.Now().Format(time.TimeOnly), err)
		}
	}
	return nil
}

func isTransient(err error) bool {
	return errors.Is(err, laurel.ErrUnavailable) || errors.Is(err, laurel.ErrOutcomeUnknown) || errors.Is(err, laurel.ErrBusy)
}

// callWithRetry runs call against random servers until it succeeds or returns a non-transient error.
func (w *worker) callWithRetry(call func(*client.Client) error) error {
	for deadline := time.Now().Add(waitTimeout); ; {
		// Do not use w.rand here: the number of attempts varies between runs and would change the seeded sequence.
		err := call(w.servers[rand.N(len(w.servers))].client)
		if !isTransient(err) || time.Now().After(deadline) || w.t.Failed() || !wait.SleepContext(w.ctx, retryInterval) {
			return err
		}
	}
}

// runOperation calls callWithRetry, and uses name to count a success or to prefix an error.
func (w *worker) runOperation(name string, call func(*client.Client) error) error {
	if err := w.callWithRetry(call); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	w.counts.add("calls: "+name, 1)
	return nil
}

func (w *worker) randomMember() string {
	return modeltest.MemberName(w.index*membersPerWorker + w.rand.IntN(membersPerWorker))
}

// randomTime usually returns the current time, and otherwise an earlier time whose period may have been evicted.
func (w *worker) randomTime() (at time.Time, isBackdated bool) {
	at = w.clock.now()
	if earlier := at.Add(-time.Duration(w.rand.IntN(300)) * time.Minute); w.rand.IntN(25) == 0 && earlier.After(firstHour) {
		return earlier, true
	}
	return at, false
}

func (w *worker) runPlayerOperation() error {
	switch n := w.rand.IntN(1000); {
	case n < 480:
		return w.sendSubmission(w.randomSubmission(pickRandom(w.rand, playerBoards...), w.randomMember()))
	case n < 530:
		return w.submitBatch()
	case n < 550:
		return w.submitDuplicate()
	case n < 565:
		return w.submitAboveGuardMax()
	case n < 580:
		return w.toggleBan()
	case n < 590:
		return w.removeEntry()
	case n < 592:
		return w.eraseMember()
	}
	return w.checkRandomRead()
}

func (w *worker) toggleBan() error {
	board, member := pickRandom(w.rand, playerBoards...), w.randomMember()
	// Prefer unbanning, so that few members are banned at once.
	for i := range membersPerWorker {
		if banned := modeltest.MemberName(w.index*membersPerWorker + i); w.models[board].IsBanned(banned) {
			w.models[board].Unban(banned)
			return w.runOperation("unban", func(c *client.Client) error { return c.Board(board).Unban(w.ctx, banned) })
		}
	}
	w.models[board].Ban(member)
	return w.runOperation("ban", func(c *client.Client) error { return c.Board(board).Ban(w.ctx, member) })
}

func (w *worker) removeEntry() error {
	id, member := w.randomRanking(), w.randomMember()
	w.models[id.board].Remove(id.period, id.scope, member)
	return w.runOperation("remove", func(c *client.Client) error { return id.newView(c).Remove(w.ctx, member) })
}

func (w *worker) eraseMember() error {
	member := w.randomMember()
	for _, model := range w.models {
		model.Erase(member)
	}
	w.receiver.forgetReviews(member)
	return w.runOperation("erase", func(c *client.Client) error { return c.Erase(w.ctx, member) })
}

// runAdminOperation reshards or rebuilds totalsBoard, submits to it so that it diverges from its source, or
// flushes a ranking.
func (w *worker) runAdminOperation() error {
	switch w.rand.IntN(6) {
	case 0:
		spec := w.specs[totalsBoard]
		spec.Shards = 1 + w.rand.IntN(3)
		return w.runOperation("copy", func(c *client.Client) error {
			return testutil.ErrorOf(c.Board(totalsBoard).Copy(w.ctx, laurel.CopyOptions{Spec: &spec}))
		})
	case 1:
		id := w.randomRanking()
		return w.runOperation("flush", func(c *client.Client) error {
			return testutil.ErrorOf(id.newView(c).Flush(w.ctx, laurel.FlushOptions{}))
		})
	case 2:
		return w.rebuildTotals()
	}
	for range 5 {
		if err := w.sendSubmission(w.randomSubmission(totalsBoard, modeltest.MemberName(playerCount+w.rand.IntN(2*sourceMemberCount)))); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) rebuildTotals() error {
	model := w.models[totalsBoard]
	for _, member := range model.Members("all", "") {
		model.Erase(member)
	}
	for i := range sourceMemberCount {
		row := newSourceRow(i)
		if _, err := model.Submit(laurel.Submission{Member: row.Member, Score: row.Score, Time: row.Time}); err != nil {
			return err
		}
	}
	return w.runOperation("rebuild", func(c *client.Client) error {
		return testutil.ErrorOf(c.Board(totalsBoard).Rebuild(w.ctx, laurel.RebuildOptions{Force: true}))
	})
}
