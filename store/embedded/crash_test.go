package embedded

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/store"
)

// simulatePowerLoss returns the content of fileSystem after a power loss. Seed 0 loses all unsynced data, and
// any other seed loses half of it.
func simulatePowerLoss(fileSystem *vfs.MemFS, seed int) *vfs.MemFS {
	return fileSystem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: min(seed, 1) * 50, RNG: rand.New(rand.NewPCG(5, uint64(seed)))})
}

func TestPowerLoss_UnderLoadKeepsAcknowledgedCommits(t *testing.T) {
	const shards, commits, padding = 4, 240, 4000 // fills several memtables
	fileSystem := vfs.NewCrashableMem()
	s := openStore(t, "some/data", WithFS(fileSystem))
	var acknowledged [shards]atomic.Int64
	crashes := make(chan struct{})
	var workers errgroup.Group
	for i := range shards {
		createShard(t, s, fmt.Sprint(i))
	}
	for i := range shards {
		workers.Go(func() error {
			for n := 1; n <= commits; n++ {
				if err := commitStep(s, fmt.Sprint(i), n, padding); err != nil {
					return err
				}
				if acknowledged[i].Add(1)%60 == int64(10*i) {
					select {
					case crashes <- struct{}{}:
					case <-t.Context().Done():
					}
				}
			}
			return nil
		})
	}
	go func() {
		assert.NoError(t, workers.Wait())
		close(crashes)
	}()
	crashCount := 0
	for range crashes {
		var minSteps [shards]int
		for i := range shards {
			minSteps[i] = int(acknowledged[i].Load())
		}
		crashCount++
		recovered := openStore(t, "some/data", WithFS(simulatePowerLoss(fileSystem, crashCount%2*crashCount)))
		for i := range shards {
			n := verifySteps(t, recovered, fmt.Sprint(i))
			require.GreaterOrEqual(t, n, minSteps[i], "shard %d lost acknowledged steps", i)
			require.NoError(t, commitStep(recovered, fmt.Sprint(i), n+1, 0))
		}
		require.NoError(t, recovered.Close())
	}
}

// withWriteHook calls hook before each write operation on fileSystem. An error from hook fails the operation.
func withWriteHook(fileSystem vfs.FS, hook func(op errorfs.Op) error) Option {
	return WithFS(createHookFS{hook: hook, FS: errorfs.Wrap(fileSystem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpCreate {
			return hook(op)
		}
		return nil
	}))})
}

// createHookFS passes the write category of each created file to the hook, which errorfs does not do.
type createHookFS struct {
	vfs.FS
	hook func(errorfs.Op) error
}

func (c createHookFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := c.hook(errorfs.Op{Kind: errorfs.OpCreate, Path: name + " by " + string(category)}); err != nil {
		return nil, err
	}
	return c.FS.Create(name, category)
}

func TestPowerLoss_DuringOpenKeepsAcknowledgedCommits(t *testing.T) {
	fileSystem := vfs.NewCrashableMem()
	crashes := make(chan *vfs.MemFS, 10_000)
	hookOption := withWriteHook(fileSystem, func(errorfs.Op) error {
		for i := range 4 {
			crashes <- simulatePowerLoss(fileSystem, i*len(crashes))
		}
		return nil
	})
	s := openStore(t, "data", hookOption)
	createShard(t, s, "a")
	require.NoError(t, commitStep(s, "a", 1, 0))
	crashesBeforeCommit := len(crashes)
	require.NoError(t, s.Close())
	require.NoError(t, openStore(t, "data", hookOption).Close())
	for i := 0; len(crashes) > 0; i++ {
		recovered := openStore(t, "data", WithFS(<-crashes))
		if i >= crashesBeforeCommit {
			require.Equal(t, 1, verifySteps(t, recovered, "a"), "steps after crash %d", i)
		}
		require.NoError(t, recovered.Close())
	}
}

func isLogSync(op errorfs.Op) bool {
	return strings.HasSuffix(op.Path, ".log") && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData)
}

func TestCommit_IsInvisibleUntilSynced(t *testing.T) {
	var enabled atomic.Bool
	syncing, resume := make(chan struct{}), make(chan struct{})
	s := openStore(t, "data", withWriteHook(vfs.NewMem(), func(op errorfs.Op) error {
		if isLogSync(op) && enabled.Swap(false) {
			close(syncing)
			<-resume
		}
		return nil
	}))
	for _, shard := range []string{"a", "b"} {
		createShard(t, s, shard)
		require.NoError(t, commitStep(s, shard, 1, 0))
	}
	require.NoError(t, s.Close())
	s = openStore(t, "data", WithFS(s.fs)) // forces shard a's ordered table to load during the sync
	position := tailLog(t, s, "a", store.Position{}).End

	enabled.Store(true)
	done := make(chan error)
	go func() { done <- swapRow(s, "a", plainTable, "steps", formatStepKey(1), formatStepKey(2)) }()
	<-syncing
	for visible := false; !visible; { // wait until Pebble exposes the unsynced write
		sh, err := s.readLockShard("a")
		require.NoError(t, err)
		latest := rowFinder{reader: s.db}
		value, err := latest.findValue(sh, sh.tables[plainTable.Name], "steps")
		visible = string(value) == formatStepKey(2)
		latest.close()
		sh.mu.RUnlock()
		require.NoError(t, err)
	}
	n, log := verifySteps(t, s, "a"), tailLog(t, s, "a", position)
	compareErr := swapRow(s, "b", plainTable, "steps", formatStepKey(1), formatStepKey(1)) // compares only, so it needs no sync
	closed := make(chan error)
	go func() { closed <- s.Close() }()
	close(resume)
	require.NoError(t, errors.Join(compareErr, <-done, <-closed))
	require.Equal(t, 1, n, "steps visible before the sync")
	require.Empty(t, log.Changes, "changes visible before the sync")
}

func TestDiskFailure_RejectsCommitsAndKeepsAcknowledgedState(t *testing.T) {
	matchOperation := func(name string, kinds ...errorfs.OpKind) func(errorfs.Op) bool {
		return func(op errorfs.Op) bool {
			for _, kind := range kinds {
				if op.Kind == kind && strings.Contains(op.Path+"$", name) {
					return true
				}
			}
			return false
		}
	}
	syncs := []errorfs.OpKind{errorfs.OpFileSync, errorfs.OpFileSyncData}
	for name, trigger := range map[string]func(errorfs.Op) bool{
		"log write":      matchOperation(".log", errorfs.OpFileWrite),
		"log sync":       matchOperation(".log", syncs...),
		"log create":     matchOperation(".log", errorfs.OpCreate),
		"log reuse":      matchOperation(".log", errorfs.OpReuseForWrite),
		"table create":   matchOperation(".sst", errorfs.OpCreate),
		"table write":    matchOperation(".sst", errorfs.OpFileWrite),
		"table sync":     matchOperation(".sst", syncs...),
		"manifest write": matchOperation("MANIFEST", errorfs.OpFileWrite),
		"manifest sync":  matchOperation("MANIFEST", syncs...),
		"compaction":     matchOperation(".sst by pebble-compaction", errorfs.OpCreate),
		"directory sync": matchOperation("pebble$", syncs...),
	} {
		t.Run(name+" once", func(t *testing.T) { testDiskFailure(t, trigger, false) })
		t.Run(name+" persistently", func(t *testing.T) { testDiskFailure(t, trigger, true) })
	}
}

func testDiskFailure(t *testing.T, trigger func(errorfs.Op) bool, persistent bool) {
	const shards, padding = 3, 20_000
	fileSystem := vfs.NewCrashableMem()
	var enabled, triggered atomic.Bool
	s := openStore(t, "data", withRecoveryInterval(time.Hour), withWriteHook(fileSystem, func(op errorfs.Op) error {
		if enabled.Load() && (trigger(op) && !triggered.Swap(true) || persistent && triggered.Load()) {
			return syscall.ENOSPC
		}
		return nil
	}))
	for i := range shards {
		createShard(t, s, fmt.Sprint(i))
		require.NoError(t, commitStep(s, fmt.Sprint(i), 1, 0))
	}
	enabled.Store(true)
	var acknowledged [shards]int
	var failures [shards]error
	var workers errgroup.Group
	for i := range shards {
		workers.Go(func() error {
			for failures[i] == nil {
				if acknowledged[i]++; acknowledged[i] == 2000 {
					return errors.New("no commit failed")
				}
				failures[i] = commitStep(s, fmt.Sprint(i), acknowledged[i]+1, padding)
			}
			return nil
		})
	}
	require.NoError(t, workers.Wait())

	for i, failure := range failures {
		require.NotEqual(t, errors.Is(failure, store.ErrUnavailable), errors.Is(failure, store.ErrOutcomeUnknown),
			"expected exactly one of ErrUnavailable and ErrOutcomeUnknown: %v", failure)
		require.Equal(t, acknowledged[i], verifySteps(t, s, fmt.Sprint(i)), "reads must see exactly the acknowledged steps")
		laterErr := commitStep(s, fmt.Sprint(i), acknowledged[i]+1, 0)
		require.ErrorIs(t, laterErr, store.ErrUnavailable)
		require.ErrorIs(t, laterErr, syscall.ENOSPC)
	}
	afterPowerLoss, afterKill := simulatePowerLoss(fileSystem, 0), simulatePowerLoss(fileSystem, 100)
	if persistent {
		s.recoverDatabase()
		require.ErrorIs(t, s.DiskError(), syscall.ENOSPC)
		require.Equal(t, acknowledged[0], verifySteps(t, s, "0"), "steps after a failed recovery")
	}
	enabled.Store(false)
	s.recoverDatabase()
	require.NoError(t, s.DiskError())

	for _, recovered := range []*Store{openStore(t, "data", WithFS(afterPowerLoss)), openStore(t, "data", WithFS(afterKill)), s} {
		for i, failure := range failures {
			n := verifySteps(t, recovered, fmt.Sprint(i))
			if n != acknowledged[i] {
				require.Equal(t, acknowledged[i]+1, n, "only the failed commit may be recovered in addition")
				require.ErrorIs(t, failure, store.ErrOutcomeUnknown)
			}
			require.NoError(t, commitStep(recovered, fmt.Sprint(i), n+1, 0))
		}
	}
}

// Whichever write fails first, Open must not hang or corrupt the data directory.
func TestDiskFailure_DuringOpenLosesNoData(t *testing.T) {
	populated := vfs.NewCrashableMem()
	s := openStore(t, "data", WithFS(populated))
	createShard(t, s, "a")
	require.NoError(t, commitStep(s, "a", 1, 0))
	for _, original := range []*vfs.MemFS{vfs.NewCrashableMem(), populated} {
		for allowedWrites, failed := int64(0), true; failed; allowedWrites++ {
			fileSystem := simulatePowerLoss(original, 0)
			var writes atomic.Int64
			s, err := Open("data", withWriteHook(fileSystem, func(errorfs.Op) error {
				if writes.Add(1) > allowedWrites {
					return syscall.ENOSPC
				}
				return nil
			}))
			if failed = err != nil; failed {
				require.ErrorIs(t, err, syscall.ENOSPC)
			} else {
				require.NoError(t, s.Close())
			}
			recovered := openStore(t, "data", WithFS(fileSystem))
			if original == populated {
				require.Equal(t, 1, verifySteps(t, recovered, "a"), "steps after a failure that followed %d writes", allowedWrites)
			}
			require.NoError(t, recovered.Close())
		}
	}
}

func TestReadFailure_ReturnsUnavailableAndRecovers(t *testing.T) {
	failing := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileReadAt {
			return syscall.EIO
		}
		return nil
	})}
	s := openStore(t, "data", WithFS(errorfs.Wrap(vfs.NewMem(), failing)))
	createShard(t, s, "a")
	for n := range 100 {
		require.NoError(t, commitStep(s, "a", n+1, 1000))
	}
	s = reopenStore(t, s)
	failing.On()
	for _, q := range []store.Query{{Table: plainTable, Key: formatStepKey(50)}, {Table: rankedTable, Seek: store.SeekEnd}} {
		require.ErrorIs(t, s.Read(t.Context(), "a", &store.Request{Version: 1, Queries: []store.Query{q}}, &store.Reply{}), store.ErrUnavailable)
	}
	_, _, err := s.Scan(t.Context(), "a", plainTable, "", 1000)
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorIs(t, swapRow(s, "a", plainTable, formatStepKey(50), "", "must not be written"), store.ErrUnavailable)
	failing.Off()
	require.Equal(t, 100, verifySteps(t, s, "a"), "steps after the disk recovers")
}
