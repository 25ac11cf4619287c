package rank

import (
	"context"
	"sync"

	"github.com/laurel/laurel/store"
)

// Reader executes the queries of a call with the semantics of a single store shard.
type Reader interface {
	Read(ctx context.Context, call *Call) error
}

// Call holds the pooled request and reply buffers of one read.
type Call struct {
	store.Request
	store.Reply
	// finish is non-nil while the call is in flight in Shards.ReadShards.
	finish func() error
}

var callPool = sync.Pool{New: func() any { return new(Call) }}

// NewCall returns a call with no queries.
func NewCall() *Call { return callPool.Get().(*Call) }

// AddQuery appends q and returns the index of its window.
func (c *Call) AddQuery(q store.Query) int {
	c.Queries = append(c.Queries, q)
	return len(c.Queries) - 1
}

// Release returns the call to the pool, which invalidates every slice taken from its windows.
func (c *Call) Release() {
	c.Request = store.Request{Queries: c.Queries[:0]}
	callPool.Put(c)
}
