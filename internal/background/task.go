package background

import "context"

// Task is the result of asynchronous work, which any number of goroutines can wait for.
type Task struct {
	done chan struct{}
	err  error
}

// NewTask returns an unfinished task, for work that the caller runs and then passes to Finish.
func NewTask() *Task { return &Task{done: make(chan struct{})} }

// Finish records the result and wakes all waiters. It must be called once.
func (t *Task) Finish(err error) {
	t.err = err
	close(t.done)
}

// Done returns a channel that is closed when the task has finished.
func (t *Task) Done() <-chan struct{} { return t.done }

// IsDone reports whether the task has finished.
func (t *Task) IsDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Err returns the result of a finished task.
func (t *Task) Err() error { return t.err }

// Wait returns the task's result, or the error of ctx if that ends first.
func (t *Task) Wait(ctx context.Context) error {
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
