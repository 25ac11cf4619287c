package redisstore

import (
	"log/slog"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// replicaBackoff is how long reads use the primary after a replica error.
const replicaBackoff = 2 * time.Second

// replicaReader holds the client for reads that allow a replica. It connects in the background on the first
// such read, because most programs make none.
type replicaReader struct {
	// connect is nil if the caller supplied the client, or if replica reads are unsupported.
	connect         func() (rueidis.Client, error)
	startBackground func(func()) bool
	logger          *slog.Logger

	mu           sync.Mutex
	client       rueidis.Client
	connecting   bool
	backoffUntil time.Time
}

// getClient returns the replica client, or nil if the read must use the primary.
func (r *replicaReader) getClient() rueidis.Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.backoffUntil) {
		return nil
	}
	if r.client == nil && r.connect != nil && !r.connecting {
		r.connecting = r.startBackground(func() {
			client, err := r.connect()
			if err != nil {
				r.startBackoff(err)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.client, r.connecting = client, false
		})
	}
	return r.client
}

func (r *replicaReader) startBackoff(err error) {
	r.logger.Debug("reading from the primary, because no replica responds", "error", err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backoffUntil = time.Now().Add(replicaBackoff)
}

// close must be called after all background goroutines have ended.
func (r *replicaReader) close() {
	if r.connect != nil && r.client != nil {
		r.client.Close()
	}
}
