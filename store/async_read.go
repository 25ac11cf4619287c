package store

import "context"

// AsyncReader is implemented by a Store whose reads wait for a server, so that one caller benefits from
// having several in flight.
type AsyncReader interface {
	// BeginRead starts a Read, and finish waits for its result. The caller must call finish, and must not
	// access request or reply until then.
	BeginRead(ctx context.Context, shard string, request *Request, reply *Reply) (finish func() error)
}

// BeginRead starts a read on source. If source is not an AsyncReader, finish performs the entire read.
func BeginRead(ctx context.Context, source Store, shard string, request *Request, reply *Reply) (finish func() error) {
	if asyncReader, ok := source.(AsyncReader); ok {
		return asyncReader.BeginRead(ctx, shard, request, reply)
	}
	return func() error { return source.Read(ctx, shard, request, reply) }
}
