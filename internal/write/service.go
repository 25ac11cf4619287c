// Package write implements submits, and the edits of a member's entries that other operations are built from.
//
// A submit is a SubmitOp. In the caller's goroutine, Service.prepareSubmit does this:
//
//  1. ValidatedSubmission.Init validates what is independent of the board, and assigns a timestamp.
//  2. SubmitOp.Plan validates it against the board's spec and resolves its target rankings.
//  3. SubmitOp.runUserHooks calls Config.Check and, for read-through, Config.Source.
//
// The op then joins its member's commit queue, where each round (see package commit) does this:
//
//  4. SubmitOp.DeclareReads declares its rows, which are all in the member's shard.
//  5. SubmitOp.Apply detects a duplicate, checks the ban and the ranking states, applies the board's operator
//     to each target and evaluates the guards. Only then does it write, so a refused submit leaves no trace.
//  6. SubmitOp.AddQueries requests the ranks, which the same commit answers.
//  7. SubmitOp.Finish builds the result and wakes the caller.
//
// An op that needs a ranking reopened, a league group assigned or a table counted defers to a later round.
package write

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Catalog *board.Catalog
	Limiter *commit.Limiter
	// Tasks runs the background work that in-flight writes wait for.
	Tasks  *background.Group
	Clock  *clock.Clock
	Logger *background.Logger

	// Caps and Check come from the Config.
	Caps  laureltype.Caps
	Check laureltype.Check
	// ReadThrough, unless nil, loads member from the source if ranking has no entry for them.
	ReadThrough func(ctx context.Context, handle *board.Handle, ranking *board.Ranking, member string) error
}

// The memory budgets of the submits in flight. They are separate, so that slow callbacks of Enqueue block no batch.
const (
	batchBudgetBytes   = 128 << 20
	enqueueBudgetBytes = 32 << 20
)

// Service applies submits and edits.
type Service struct {
	deps                       Deps
	batchBudget, enqueueBudget *semaphore.Weighted
	callbacks                  callbackQueue
	assigner                   groupAssigner
}

// NewService returns a Service.
func NewService(deps Deps) *Service {
	return &Service{
		deps:          deps,
		batchBudget:   semaphore.NewWeighted(batchBudgetBytes),
		enqueueBudget: semaphore.NewWeighted(enqueueBudgetBytes),
		assigner:      groupAssigner{tasks: deps.Tasks, workers: map[*board.Queues]*assignmentWorker{}},
	}
}
