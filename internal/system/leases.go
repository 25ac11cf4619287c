package system

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
	"github.com/laurel/laurel/store"
)

const (
	// LeaseDuration is how long a crashed holder blocks other processes.
	LeaseDuration = 15 * time.Second
	// GracePeriod is how long a canceled operation may take to record its outcome or release its lease.
	GracePeriod = LeaseDuration / 5

	renewalInterval   = LeaseDuration / 5
	leasePollInterval = 50 * time.Millisecond
)

var (
	// ErrLeaseHeld is the cause of ErrBusy when another holder has the lease.
	ErrLeaseHeld = errors.New("another process is running this operation")
	errLeaseLost = laureltype.ErrBusy.Errorf("another process took over this operation, because this one could not renew its lease in time")
)

// IgnoreContention returns nil for an error that means that another process is doing the same work, and
// otherwise err.
func IgnoreContention(err error) error {
	if errors.Is(err, ErrLeaseHeld) || errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// Leases provides mutual exclusion between processes, by name.
type Leases struct{ shard *Shard }

// NewLeases returns the leases that are stored in shard.
func NewLeases(shard *Shard) *Leases { return &Leases{shard} }

// TryRun runs work while holding the lease called name, or returns ErrLeaseHeld. The context of work is
// canceled if the lease is lost.
func (l *Leases) TryRun(ctx context.Context, name string, work func(context.Context) error) error {
	holder := schema.NewID()
	if err := l.setLease(ctx, name, holder, LeaseDuration); err != nil {
		return apierror.BeforeWrite(err)
	}
	workCtx, cancelWork := context.WithCancelCause(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { l.keepRenewing(workCtx, name, holder, cancelWork) })
	err := work(workCtx)
	if cause := context.Cause(workCtx); err != nil && errors.Is(cause, errLeaseLost) {
		err = cause
	}
	cancelWork(nil)
	renewer.Wait()

	releaseCtx, cancelRelease := wait.WithGracePeriod(ctx, GracePeriod)
	defer cancelRelease()
	_ = l.setLease(releaseCtx, name, holder, 0) // on failure, the lease expires
	return err
}

// Run is TryRun, but waits for the lease.
func (l *Leases) Run(ctx context.Context, name string, work func(context.Context) error) error {
	for {
		started := false
		err := l.TryRun(ctx, name, func(ctx context.Context) error {
			started = true
			return work(ctx)
		})
		if started || !errors.Is(err, ErrLeaseHeld) {
			return err
		}
		if !wait.SleepContext(ctx, leasePollInterval) {
			return ctx.Err()
		}
	}
}

// keepRenewing renews a lease until ctx ends. It calls cancelWork before the lease can expire unrenewed.
func (l *Leases) keepRenewing(ctx context.Context, name, holder string, cancelWork context.CancelCauseFunc) {
	for renewedAt := time.Now(); wait.SleepContext(ctx, renewalInterval); {
		startedAt := time.Now()
		renewalCtx, cancel := context.WithDeadline(ctx, renewedAt.Add(LeaseDuration-renewalInterval))
		err := l.setLease(renewalCtx, name, holder, LeaseDuration)
		if err == nil {
			renewedAt = startedAt
		} else if errors.Is(err, ErrLeaseHeld) || renewalCtx.Err() != nil {
			cancelWork(errLeaseLost)
		}
		cancel()
	}
}

// setLease acquires or renews a lease for duration, or releases it if duration is 0.
func (l *Leases) setLease(ctx context.Context, name, holder string, duration time.Duration) error {
	return l.shard.Run(ctx, &commit.Mutation{Key: name, RowCount: 1, Plan: func(tx *commit.Tx) func() error {
		tx.DeclareClock()
		row := tx.DeclareRow(schema.LeasesTable, name)
		return func() error {
			now := tx.Now().UnixMicro()
			switch lease := schema.DecodeLease(tx.Get(row)); {
			case lease.Holder != holder && lease.ExpiresAt > now:
				return laureltype.ErrBusy.Wrap(ErrLeaseHeld)
			case duration == 0:
				tx.Set(row, nil)
			default:
				tx.Set(row, schema.Lease{ExpiresAt: clock.Add(now, duration), Holder: holder}.Encode())
			}
			return nil
		}
	}})
}
