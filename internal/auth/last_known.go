package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/laureltype"
)

const (
	// pollInterval bounds the age of the cache of an idle process when an outage begins.
	pollInterval = time.Second
	// lastKnownTimeout is how long AuthenticateLastKnown waits for the store. It leaves most of Prometheus's
	// default scrape timeout of 10 s for collecting the metrics.
	lastKnownTimeout = 2 * time.Second
)

// StartPolling keeps the cache current even while no caller authenticates, until Deps.Jobs stops. Further calls
// have no effect.
func (k *Keyring) StartPolling() {
	k.deps.Jobs.Start("poll keys", func(ctx context.Context) error {
		for {
			_, _ = k.refresh(ctx) // on failure, the cache keeps the last known keys
			if !wait.SleepContext(ctx, pollInterval) {
				return nil
			}
		}
	}, nil)
}

// AuthenticateLastKnown is Authenticate, except that while the store is unreachable it accepts the keys that were
// valid at the last successful refresh. Such a key may since have been revoked, so use it only for monitoring.
func (k *Keyring) AuthenticateLastKnown(ctx context.Context, credential string) (*laureltype.Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, lastKnownTimeout)
	defer cancel()
	caller, err := k.Authenticate(ctx, credential)
	if err == nil || errors.Is(err, laureltype.ErrUnauthorized) {
		return caller, err
	}
	hash := sha256.Sum256([]byte(credential))
	for _, key := range k.cache.Load().byID {
		if subtle.ConstantTimeCompare(hash[:], key.Hash) == 1 {
			return key.caller, nil
		}
	}
	return nil, err
}
