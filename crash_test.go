package laurel_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/store/embedded"
)

const crashCallerCount = 32

func openCrashBoard(t *testing.T, dataDirectory string, options ...embedded.Option) (*laurel.DB, *laurel.Board) {
	db := testutil.Must(laurel.Open(t.Context(), testutil.Must(embedded.Open(dataDirectory, options...)), laurel.Config{}))
	return db, testutil.Must(db.EnsureBoard(t.Context(), "b", laurel.Spec{Op: laurel.Add}))
}

// newIncrement returns the submission that raises the sum of caller's member to n.
func newIncrement(caller int, n int64) laurel.Submission {
	return laurel.Submission{Member: fmt.Sprint(caller), Score: laurel.Int(1), ID: fmt.Sprint(n), Scopes: []string{"jp"}}
}

// addUntilStopped runs concurrent callers that each increment their own member until a submit fails. It calls
// acknowledged with the new sum after each successful submit.
func addUntilStopped(ctx context.Context, board *laurel.Board, acknowledged func(caller int, sum int64)) {
	var callers sync.WaitGroup
	for caller := range crashCallerCount {
		callers.Go(func() {
			standing, _ := board.Member(ctx, fmt.Sprint(caller))
			for n := standing.Score.Int64() + 1; ; n++ {
				if _, err := board.Submit(ctx, newIncrement(caller, n)); err != nil {
					return
				}
				acknowledged(caller, n)
			}
		})
	}
	callers.Wait()
}

// requireDurableSums asserts that every acknowledged increment is in both rankings, and that the next one was
// applied at most once.
func requireDurableSums(t *testing.T, board *laurel.Board, sums []int64) {
	t.Helper()
	for caller, sum := range sums {
		if sum > 0 {
			require.Equal(t, laurel.Duplicate, laureltest.Submit(t, board, newIncrement(caller, sum)).Status)
		}
		result := laureltest.Submit(t, board, newIncrement(caller, sum+1))
		require.GreaterOrEqual(t, result.Entry.Score.Int64(), sum+1, "caller %d", caller)
		require.Equal(t, result.Entry.Score, result.Rankings[1].Score, "caller %d", caller)
		// The sum equals the number of distinct ids if and only if it is also the highest stored id.
		require.Equal(t, laurel.Duplicate, laureltest.Submit(t, board, newIncrement(caller, result.Entry.Score.Int64())).Status)
		require.Equal(t, laurel.Applied, laureltest.Submit(t, board, newIncrement(caller, result.Entry.Score.Int64()+1)).Status)
	}
}

func TestKillUnderLoad_LosesNoAcknowledgedSubmit(t *testing.T) {
	if dataDirectory := os.Getenv("LAUREL_TEST_CHILD_DATA_DIRECTORY"); dataDirectory != "" {
		_, board := openCrashBoard(t, dataDirectory)
		addUntilStopped(t.Context(), board, func(caller int, sum int64) { fmt.Println(caller, sum) })
		require.Fail(t, "the submits stopped before the process was killed")
	}
	dataDirectory := t.TempDir()
	for round := range 4 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LAUREL_TEST_CHILD_DATA_DIRECTORY="+dataDirectory)
		lines := bufio.NewScanner(testutil.Must(child.StdoutPipe()))
		require.NoError(t, child.Start())
		sums := make([]int64, crashCallerCount)
		for lineCount := 0; lines.Scan(); lineCount++ {
			var caller int
			var sum int64
			testutil.Must(fmt.Sscan(lines.Text(), &caller, &sum))
			if sums[caller] = sum; lineCount == 1000+777*round {
				require.NoError(t, child.Process.Kill())
			}
		}
		require.Error(t, child.Wait())
		db, board := openCrashBoard(t, dataDirectory)
		requireDurableSums(t, board, sums)
		require.NoError(t, db.Close())
	}
}

func TestPowerFailure_LosesNoAcknowledgedSubmit(t *testing.T) {
	fileSystem := vfs.NewCrashableMem()
	for round := range 6 {
		db, board := openCrashBoard(t, "data", embedded.WithFS(fileSystem))
		ctx, stop := context.WithCancel(t.Context())
		var acknowledged [crashCallerCount]atomic.Int64
		var count atomic.Int64
		sums := make([]int64, crashCallerCount)
		addUntilStopped(ctx, board, func(caller int, sum int64) {
			if acknowledged[caller].Store(sum); count.Add(1) == int64(500+333*round) {
				for i := range sums {
					sums[i] = acknowledged[i].Load()
				}
				fileSystem = fileSystem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: round % 2 * 50,
					RNG: rand.New(rand.NewPCG(uint64(round), 0))})
				stop()
			}
		})
		require.NoError(t, db.Close())
		db, board = openCrashBoard(t, "data", embedded.WithFS(fileSystem))
		requireDurableSums(t, board, sums)
		require.NoError(t, db.Close())
	}
}
