package commit_test

import (
	"context"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
)

var table = &store.Table{Name: "t"}

// staleReadStore guesses that there are no rows, as a store may.
type staleReadStore struct{ store.Store }

func (g staleReadStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	err := g.Store.Read(ctx, shard, request, reply)
	if request.Speculative {
		clear(reply.Windows)
	}
	return err
}

// awaitRow is put off until it sees its row, for a few rounds at most.
type awaitRow struct {
	cell   commit.RowRef
	rounds int
	ended  chan error
}

func (op *awaitRow) GroupKey() string           { return "g" }
func (op *awaitRow) DeclareReads(tx *commit.Tx) { op.cell = tx.DeclareRow(table, "k") }
func (op *awaitRow) AddQueries(*commit.Tx)      {}
func (op *awaitRow) Finish(*commit.Tx)          { op.ended <- nil }
func (op *awaitRow) Fail(err error)             { op.ended <- err }

func (op *awaitRow) Bind() (uint64, int, bool) {
	if op.rounds++; op.rounds > 10 {
		op.Fail(errors.New("it never saw its row"))
		return 0, 0, false
	}
	return 1, 1, true
}

func (op *awaitRow) Apply(tx *commit.Tx) {
	if len(tx.Get(op.cell)) == 0 {
		tx.Defer()
	}
}

func storeWithRow(t *testing.T) store.Store {
	st, err := embedded.Open("data", embedded.WithFS(vfs.NewMem()))
	if err != nil {
		t.Fatal(err)
	}
	row := store.Batch{NewVersion: 1, Shared: []store.Swap{{Table: table, Key: "k", New: []byte{1}}}}
	if err := st.Commit(t.Context(), "s", &row, new(store.Reply)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	return st
}

func TestAnOpThatIsPutOffOnAGuessGetsTheTruth(t *testing.T) {
	queue, op := commit.Queue{Target: &commit.Target{Store: staleReadStore{storeWithRow(t)}, Shard: "s"}}, &awaitRow{ended: make(chan error)}
	queue.Add(op)
	if err := <-op.ended; err != nil {
		t.Fatal(err)
	}
}

// unconfirming fails to confirm its first commit.
type unconfirming struct {
	store.Store
	commits int
}

func (s *unconfirming) Commit(ctx context.Context, shard string, batch *store.Batch, reply *store.Reply) error {
	if s.commits++; s.commits == 1 {
		return store.ErrOutcomeUnknown
	}
	return s.Store.Commit(ctx, shard, batch, reply)
}

// retrying sends another op the moment that it fails.
type retrying struct {
	awaitRow
	retry func()
}

func (op *retrying) Fail(error) { op.retry() }

func TestARetryDoesNotFailWithTheBatchBeforeIt(t *testing.T) {
	queue := commit.Queue{Target: &commit.Target{Store: &unconfirming{Store: storeWithRow(t)}, Shard: "s"}}
	second := &awaitRow{ended: make(chan error)}
	queue.Add(&retrying{retry: func() { queue.Add(second) }})
	if err := <-second.ended; err != nil {
		t.Fatal(err)
	}
}
