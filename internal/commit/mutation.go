package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/store"
)

// PlanFunc declares the rows that a Mutation reads, and returns the function that changes them. That function
// must set no row if it returns an error. Both run once per round, so possibly more than once.
type PlanFunc func(tx *Tx) (apply func() error)

// Mutation is an Op that is defined by a function. Every write except a submit is one.
type Mutation struct {
	Future
	// Key and RowCount are the results of Op.GroupKey and Op.Bind.
	Key      string
	RowCount int
	Version  uint64
	// IsStale, if set, reports whether the board version that the mutation was built for has been replaced.
	IsStale func() bool
	Plan    PlanFunc

	apply    func() error
	applyErr error
}

// NewRowUpdate returns a mutation, without a Version, that replaces one row with the result of update. An
// empty value means no row.
func NewRowUpdate(table *store.Table, key string, update func(old []byte) ([]byte, error)) *Mutation {
	return &Mutation{Key: key, RowCount: 1, Plan: func(tx *Tx) func() error {
		row := tx.DeclareRow(table, key)
		return func() error {
			value, err := update(tx.Get(row))
			if err == nil {
				tx.Set(row, value)
			}
			return err
		}
	}}
}

// SetTo returns the update for NewRowUpdate that writes value, whatever the row holds.
func SetTo(value []byte) func([]byte) ([]byte, error) {
	return func([]byte) ([]byte, error) { return value, nil }
}

// Run adds mutations to the queue, waits for them all and returns the first error.
func (q *Queue) Run(ctx context.Context, limiter *Limiter, mutations ...*Mutation) error {
	return RunMutations(ctx, limiter, mutations, func(string) *Queue { return q })
}

// RunMutations is Queue.Run for mutations whose queue depends on their Key.
func RunMutations(ctx context.Context, limiter *Limiter, mutations []*Mutation, selectQueue func(key string) *Queue) error {
	if err := ctx.Err(); err != nil || len(mutations) == 0 {
		return err
	}
	group := new(WriteGroup)
	if err := group.Start(limiter, len(mutations), int64(len(mutations))*OpBytes); err != nil {
		return err
	}
	for _, mutation := range mutations {
		mutation.WriteGroup = group
		selectQueue(mutation.Key).Add(mutation)
	}
	group.Wait(ctx)
	// Canceling in reverse order ensures that the mutations that ran are a prefix.
	var firstErr error
	for _, mutation := range slices.Backward(mutations) {
		firstErr = cmp.Or(mutation.ResultOrCancel(ctx), firstErr)
	}
	return firstErr
}

// GroupKey implements Op.
func (m *Mutation) GroupKey() string { return m.Key }

// Bind implements Op.
func (m *Mutation) Bind() (version uint64, rowCount int, ok bool) {
	if !m.TryStart() {
		return 0, 0, false
	}
	if m.IsStale != nil && m.IsStale() {
		m.Complete(apierror.ErrSpecChanged)
		return 0, 0, false
	}
	return m.Version, m.RowCount, true
}

// DeclareReads implements Op.
func (m *Mutation) DeclareReads(tx *Tx) { m.apply = m.Plan(tx) }

// Apply implements Op.
func (m *Mutation) Apply(*Tx) { m.applyErr = m.apply() }

// AddQueries implements Op.
func (m *Mutation) AddQueries(*Tx) {}

// Finish implements Op.
func (m *Mutation) Finish(*Tx) { m.Complete(m.applyErr) }
