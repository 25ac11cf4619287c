package httpapi

import (
	"sync"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
)

// quotaKey identifies a group of callers whose live streams are counted together. group appears in error
// messages, and callerID is set only for a per-caller quota.
type quotaKey struct{ group, callerID string }

// streamQuota is the maximum number of open live streams for a quotaKey.
type streamQuota struct {
	quotaKey
	maxStreams int
}

// streamCounter enforces streamQuotas, so that neither a single caller nor a group of restricted callers can
// use all the watchers of the DB.
type streamCounter struct {
	mu     sync.Mutex
	counts map[quotaKey]int
}

// listStreamQuotas returns the quotas that apply to the caller. Only Config.AdminKeys have none.
func (c *requestContext) listStreamQuotas() []streamQuota {
	if c.caller.Role == laurel.RoleAdmin && c.caller.KeyID == laurel.AdminKeyID {
		return nil
	}
	maxWatchers := serverapi.GetServices(c.db).MaxWatchers
	halfOfWatchers := max(maxWatchers/2, 1)
	limiter, bucketKey := c.selectRateLimiter()
	callerQuota := streamQuota{quotaKey{"one caller", string(c.caller.Role) + " " + bucketKey}, halfOfWatchers}
	if limiter != nil {
		callerQuota.maxStreams = min(limiter.Burst, halfOfWatchers)
	}
	quotas := []streamQuota{callerQuota}
	if c.usesPublicAccess {
		quotas = append(quotas, streamQuota{quotaKey{group: "public access"}, halfOfWatchers})
	}
	if c.isRestricted() {
		quotas = append(quotas, streamQuota{quotaKey{group: "player tokens and public access"}, maxWatchers - maxWatchers/10})
	}
	return quotas
}

// acquireQuotas counts one stream against every quota, or against none if any of them is exhausted.
func (s *streamCounter) acquireQuotas(quotas []streamQuota) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, quota := range quotas {
		if s.counts[quota.quotaKey] >= quota.maxStreams {
			return laurel.ErrRateLimited.Errorf("this server allows at most %d open live streams for %s; close one, or retry later", quota.maxStreams, quota.group)
		}
	}
	for _, quota := range quotas {
		s.counts[quota.quotaKey]++
	}
	return nil
}

func (s *streamCounter) releaseQuotas(quotas []streamQuota) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, quota := range quotas {
		if s.counts[quota.quotaKey]--; s.counts[quota.quotaKey] == 0 {
			delete(s.counts, quota.quotaKey)
		}
	}
}
