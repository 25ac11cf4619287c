package write

import (
	"cmp"
	"errors"
	"sync"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/period"
	"github.com/laurel/laurel/internal/schema"
)

// rowsPerAssignment is the most rows that one assignment reads or writes.
const rowsPerAssignment = 3

// groupAssigner assigns members to league groups, in the order of their requests and many per commit.
// Assignments are decided in shard 0, where one commit both counts and records them.
type groupAssigner struct {
	tasks *background.Group

	mu sync.Mutex
	// workers has the boards that have requests.
	workers map[*board.Queues]*assignmentWorker
}

// assignmentWorker is the requests of one board, which one goroutine serves. It is guarded by groupAssigner.mu.
type assignmentWorker struct {
	queued []*assignmentRequest
	// unfinished lets concurrent submits of a member share one request.
	unfinished map[assignmentKey]*assignmentRequest
}

type assignmentKey struct {
	board  *board.Compiled
	period period.Period
	member string
}

// assignmentRequest is a task whose result is a group.
type assignmentRequest struct {
	*background.Task
	assignmentKey
	group schema.GroupID

	// The state of the current attempt. promotionErr is why the member's last group could not be read, which
	// fails only this request.
	last         schema.LastAssignment
	promotionErr error
}

func (a *groupAssigner) requestAssignment(b *board.Compiled, p period.Period, member string) *assignmentRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	key, worker := assignmentKey{b, p, member}, a.workers[b.Queues]
	if worker != nil && worker.unfinished[key] != nil {
		return worker.unfinished[key]
	}
	request := &assignmentRequest{Task: background.NewTask(), assignmentKey: key}
	if worker == nil {
		if !a.tasks.Go(func() { a.serveBoard(b) }) {
			request.Finish(apierror.ErrClosed)
			return request
		}
		worker = &assignmentWorker{unfinished: map[assignmentKey]*assignmentRequest{}}
		a.workers[b.Queues] = worker
	}
	worker.queued, worker.unfinished[key] = append(worker.queued, request), request
	return request
}

// serveBoard serves the requests for all versions that share the queues of b, until there are none.
func (a *groupAssigner) serveBoard(b *board.Compiled) {
	// The submits in the board's own queues are waiting for this one.
	queue := &commit.Queue{Target: &b.Queues.Targets[0]}
	for requests := a.takeBatch(b); len(requests) > 0; requests = a.takeBatch(b) {
		err := errAssignmentConflict
		for errors.Is(err, errAssignmentConflict) {
			err = assignGroups(a.tasks.Context(), queue, requests)
		}
		a.mu.Lock()
		for _, request := range requests {
			delete(a.workers[b.Queues].unfinished, request.assignmentKey)
			request.Finish(cmp.Or(err, request.promotionErr))
		}
		a.mu.Unlock()
	}
}

// takeBatch dequeues the requests for one commit. If there are none, it removes the board's worker.
func (a *groupAssigner) takeBatch(b *board.Compiled) []*assignmentRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	worker := a.workers[b.Queues]
	count := min(len(worker.queued), b.Shards.Store.Capabilities().BatchRows/rowsPerAssignment)
	// A batch has one board version, and each member once: their assignment in a later period depends on the earlier one.
	members := map[string]bool{}
	for i, request := range worker.queued[:count] {
		if members[request.member] || request.board != worker.queued[0].board {
			count = i
			break
		}
		members[request.member] = true
	}
	if count == 0 {
		delete(a.workers, b.Queues)
	}
	requests := worker.queued[:count]
	worker.queued = worker.queued[count:]
	return requests
}
