package integration

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/store"
)

var errCrashed = fmt.Errorf("%w: the process has crashed", store.ErrUnavailable)

// simulatedProcess injects faults into one DB's store and archive calls. A crash at a read leaves the same state as
// a crash before the next write, so only writes are counted.
type simulatedProcess struct {
	// crashAtWrite is the 1-based number of the first write that fails, or 0 for no crash.
	crashAtWrite int64
	writeCount   atomic.Int64
	crashed      atomic.Bool
	hook         atomic.Pointer[stepHook]
}

type stepHook struct {
	stepPrefix string
	callback   func()
}

// setHook makes callback run once, at the process's next step whose name starts with stepPrefix.
func (p *simulatedProcess) setHook(stepPrefix string, callback func()) {
	p.hook.Store(&stepHook{stepPrefix, callback})
}

func (p *simulatedProcess) hookFired() bool { return p.hook.Load() == nil }

func (p *simulatedProcess) runHook(step string) {
	if hook := p.hook.Load(); hook != nil && strings.HasPrefix(step, hook.stepPrefix) && p.hook.CompareAndSwap(hook, nil) {
		hook.callback()
	}
}

func (p *simulatedProcess) beginWrite(step string) error {
	if p.runHook(step); p.writeCount.Add(1) == p.crashAtWrite {
		p.crashed.Store(true)
	}
	if p.crashed.Load() {
		return errCrashed
	}
	return nil
}

// crashAtEachWrite runs test with a process that crashes at its first write, then at its second, and so on, until
// the process completes without crashing. It requires the process to make at least minWriteCount writes.
func crashAtEachWrite(t *testing.T, minWriteCount int64, test func(t *testing.T, crashingProcess *simulatedProcess)) {
	for n := int64(1); !t.Failed(); n++ {
		crashingProcess, crashed := &simulatedProcess{crashAtWrite: n}, false
		t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
			test(t, crashingProcess)
			crashed = crashingProcess.crashed.Load()
		})
		if !crashed {
			if !t.Failed() {
				require.GreaterOrEqual(t, n-1, minWriteCount, "write count")
			}
			return
		}
	}
}

// processSQL wraps the archive for one simulated process, injecting its faults.
type processSQL struct {
	*archive.SQL
	env  *testEnv
	proc *simulatedProcess
}

func (s *processSQL) Close() error { return nil }

func (s *processSQL) writeUnlessCrashed(step string, write func() error) error {
	if err := s.proc.beginWrite(step); err != nil {
		return err
	}
	return write()
}

func (s *processSQL) Put(ctx context.Context, ranking store.ArchivedRanking, pages iter.Seq2[[]store.ArchivedRow, error]) error {
	return s.writeUnlessCrashed("put", func() error {
		return s.SQL.Put(ctx, ranking, func(yield func([]store.ArchivedRow, error) bool) {
			for page, err := range pages {
				if !yield(page, err) {
					return
				}
			}
			defer s.proc.runHook("copied")
			if err := s.proc.beginWrite("publish"); err != nil {
				yield(nil, err)
				return
			}
			s.env.mu.Lock()
			defer s.env.mu.Unlock()
			s.env.putCounts[ranking.Period+"/"+ranking.Scope]++
		})
	})
}

func (s *processSQL) Rows(ctx context.Context, id store.RankingID) iter.Seq2[[]store.StoredRow, error] {
	s.proc.runHook("read rows")
	return s.SQL.Rows(ctx, id)
}

func (s *processSQL) Revision(ctx context.Context, id store.RankingID) (uint64, error) {
	defer s.proc.runHook("read revision")
	return s.SQL.Revision(ctx, id)
}

func (s *processSQL) Delete(ctx context.Context, id store.RankingID) error {
	return s.writeUnlessCrashed("delete", func() error { return s.SQL.Delete(ctx, id) })
}

func (s *processSQL) DeleteBoard(ctx context.Context, id string) error {
	return s.writeUnlessCrashed("delete board", func() error { return s.SQL.DeleteBoard(ctx, id) })
}

func (s *processSQL) SaveChain(ctx context.Context, chain store.Chain, segments [][]byte) error {
	return s.writeUnlessCrashed("save "+chain.Shard, func() error { return s.SQL.SaveChain(ctx, chain, segments) })
}

func (s *processSQL) RewriteSegment(ctx context.Context, chain string, segment store.Segment) error {
	return s.writeUnlessCrashed("rewrite", func() error { return s.SQL.RewriteSegment(ctx, chain, segment) })
}

func (s *processSQL) DeleteChain(ctx context.Context, id string) error {
	return s.writeUnlessCrashed("delete chain", func() error { return s.SQL.DeleteChain(ctx, id) })
}
