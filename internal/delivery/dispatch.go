package delivery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/laurel/laurel/internal/background"
	"github.com/laurel/laurel/internal/rank"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/system"
	"github.com/laurel/laurel/laureltype"
)

const (
	dispatchInterval = time.Second
	// maxActivePartitions is how many boards' events one process sends to one receiver concurrently.
	maxActivePartitions = 16
	// partitionTimeSlice is how long a partition stays active before the others get a turn.
	partitionTimeSlice = time.Second

	// The limits on a receiver's queue, by state.
	maxReady  = 100_000
	maxNew    = 1_000_000
	maxFailed = 10_000
	// maxNewWithoutHook replaces maxNew for the hook's queue until some process has had a hook.
	maxNewWithoutHook = 10_000
)

// dispatchPass is one pass over all queues.
type dispatchPass struct {
	*Service
	group     *background.Group
	timeSlice time.Duration
	// onResult receives the result of each task of the pass. It may be called concurrently.
	onResult func(taskName string, err error)
	tasks    sync.WaitGroup
}

// Run dispatches events until Deps.Jobs stops.
func (s *Service) Run() {
	ctx, ticker := s.deps.Jobs.Context(), time.NewTicker(dispatchInterval)
	defer ticker.Stop()
	report := func(name string, err error) { s.deps.Logger.Report(ctx, name, err) }
	pass := &dispatchPass{Service: s, group: s.deps.Jobs, timeSlice: partitionTimeSlice, onResult: report}
	for {
		select {
		case <-ticker.C:
		case <-s.wakeUp:
		case <-ctx.Done():
			return
		}
		report("delivery", pass.run(ctx))
	}
}

// DeliverDue makes the attempts that are due, and waits for them. A receiver's failure is not an error.
func (s *Service) DeliverDue(ctx context.Context) error {
	var mu sync.Mutex
	var taskErrs error
	// These tasks belong to the caller and end with ctx, so closing the DB must not wait for them.
	group := background.NewGroup(s.deps.Logger)
	defer group.Stop()
	pass := &dispatchPass{Service: s, group: group, timeSlice: laureltype.Forever, onResult: func(_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		taskErrs = errors.Join(taskErrs, err)
	}}
	err := pass.run(ctx)
	pass.tasks.Wait()
	return errors.Join(err, taskErrs)
}

func (p *dispatchPass) run(ctx context.Context) error {
	if err := p.registerHook(ctx); err != nil {
		return err
	}
	return forEachPrefix(ctx, p.deps.Shard, nil, schema.DeliveryReceiverPrefixLen, func(prefix []byte) {
		queue := p.getQueue(schema.DecodeDeliveryReceiver(prefix))
		p.startTask("queue of "+queue.receiver, func() error { return p.dispatchQueue(ctx, queue) })
	})
}

// startTask starts work, unless a task with that name is running, and reports whether it did.
func (p *dispatchPass) startTask(name string, work func() error) bool {
	p.tasks.Add(1)
	_, started := p.group.Start(name, func(context.Context) error { return work() }, func(err error) {
		defer p.tasks.Done()
		if errors.Is(err, errTimeSliceExpired) {
			p.Wake()
			err = nil
		}
		p.onResult(name, system.IgnoreContention(err))
	})
	if !started {
		p.tasks.Done()
	}
	return started
}

// dispatchQueue marks the due deliveries of a queue as ready, and starts a task for each partition.
func (p *dispatchPass) dispatchQueue(ctx context.Context, queue receiverQueue) error {
	send, err := p.findSender(ctx, queue.receiver)
	if errors.Is(err, laureltype.ErrNotFound) {
		p.partitionLimits.Delete(queue.receiver)
		return queue.deleteAll(ctx)
	} else if err != nil {
		return err
	}
	counts, err := queue.countByState(ctx)
	if err != nil {
		return err
	}
	if err := p.enforceLimits(ctx, queue, counts); err != nil || send == nil {
		return err
	}
	if err := p.markDueReady(ctx, queue, counts); err != nil {
		return err
	}
	stored, _ := p.partitionLimits.LoadOrStore(queue.receiver, semaphore.NewWeighted(maxActivePartitions))
	activePartitions := stored.(*semaphore.Weighted)
	return forEachPrefix(ctx, p.deps.Shard, queue.getStatePrefix(schema.DeliveryReady), schema.DeliveryPartitionPrefixLen, func(partition []byte) {
		if activePartitions.Acquire(ctx, 1) != nil {
			return
		}
		leaseName := fmt.Sprintf("deliver %s %x", queue.receiver, partition[schema.DeliveryStatePrefixLen:])
		started := p.startTask(leaseName, func() error {
			defer activePartitions.Release(1)
			return p.deps.Leases.TryRun(ctx, leaseName, func(ctx context.Context) error {
				return p.sendPartition(ctx, queue, partition, send, p.timeSlice)
			})
		})
		if !started {
			activePartitions.Release(1)
		}
	})
}

// markDueReady moves the retries that are due, and then new deliveries, to the state DeliveryReady.
func (s *Service) markDueReady(ctx context.Context, queue receiverQueue, counts stateCounts) error {
	now := s.deps.Clock.NowMicros()
	_, err := queue.moveRows(ctx, queue.getStatePrefix(schema.DeliveryRetrying), counts[schema.DeliveryRetrying], func(row []byte) ([]byte, error) {
		if _, retryAt := schema.DecodeDeliverySortKey(row); retryAt > now {
			return nil, rank.ErrStop
		}
		return queue.markReady(row)
	})
	if err != nil {
		return err
	}
	limit := min(counts[schema.DeliveryNew], maxReady-counts[schema.DeliveryReady])
	_, err = queue.moveRows(ctx, queue.getStatePrefix(schema.DeliveryNew), limit, queue.markReady)
	return err
}

// enforceLimits deletes the oldest new and failed deliveries that exceed the limits.
func (s *Service) enforceLimits(ctx context.Context, queue receiverQueue, counts stateCounts) error {
	newLimit := maxNew
	if queue.receiver == laureltype.HookID && counts[schema.DeliveryNew] > maxNewWithoutHook && s.deps.Hook == nil {
		registered, err := s.deps.Shard.Get(ctx, schema.MetaTable, schema.HookRegisteredKey)
		if err != nil {
			return err
		}
		if len(registered) == 0 {
			newLimit = maxNewWithoutHook
		}
	}
	droppedCount, err := queue.deleteOldest(ctx, schema.DeliveryNew, counts[schema.DeliveryNew]-newLimit)
	if droppedCount > 0 && newLimit == maxNew {
		s.deps.Logger.Error("dropped the oldest events of a receiver that is too far behind", "receiver", queue.receiver, "events", droppedCount)
	}
	if err != nil {
		return err
	}
	_, err = queue.deleteOldest(ctx, schema.DeliveryFailed, counts[schema.DeliveryFailed]-maxFailed)
	return err
}

// registerHook records in the store, once, that a process has a hook.
func (s *Service) registerHook(ctx context.Context) error {
	if s.deps.Hook == nil || s.hookRegistered.Load() {
		return nil
	}
	err := s.deps.Shard.Put(ctx, schema.MetaTable, schema.HookRegisteredKey, schema.PresenceRow)
	s.hookRegistered.Store(err == nil)
	return err
}
