package httpapi

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/laurel/laurel"
)

// Limit is a token-bucket rate limit for one caller on one server. The zero value selects the default.
type Limit struct {
	// PerSecond is the sustained number of requests per second, or Unlimited.
	PerSecond float64
	// Burst is the bucket size, and also the maximum number of open live streams. It defaults to five times
	// PerSecond.
	Burst int
}

// Unlimited, as Limit.PerSecond, disables the limit.
const Unlimited = -1

// The default requests per second of Config.PlayerLimit and Config.AnonymousLimit.
const (
	DefaultPlayerRate    = 10
	DefaultAnonymousRate = 20
)

// maxTrackedCallers bounds the memory of a rateLimiter. The least recently seen caller is evicted, which
// refills its bucket.
const maxTrackedCallers = 100_000

// rateLimiter keeps one token bucket per caller.
type rateLimiter struct {
	Limit
	buckets *lru.Cache[string, *rate.Limiter]
	// chargeMu makes the check and the charge of chargeTokens atomic.
	chargeMu sync.Mutex
}

// newRateLimiter returns nil if the limit is disabled. configField names the limit in the error.
func newRateLimiter(configField string, limit Limit, defaultPerSecond float64) (*rateLimiter, error) {
	if limit.PerSecond = cmp.Or(limit.PerSecond, defaultPerSecond); limit.PerSecond == Unlimited {
		return nil, nil
	}
	if isValid := limit.PerSecond > 0 && limit.PerSecond <= 1e8 && limit.Burst >= 0; !isValid {
		return nil, fmt.Errorf("httpapi: %s is %+v; use a PerSecond above 0 and at most 1e8, or Unlimited, and a Burst of 0 or more", configField, limit)
	}
	limit.Burst = cmp.Or(limit.Burst, int(math.Ceil(5*limit.PerSecond)))
	buckets, err := lru.New[string, *rate.Limiter](maxTrackedCallers)
	return &rateLimiter{Limit: limit, buckets: buckets}, err
}

func (l *rateLimiter) getOrCreateBucket(bucketKey string) *rate.Limiter {
	bucket, ok := l.buckets.Get(bucketKey)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.PerSecond), l.Burst)
		if existing, exists, _ := l.buckets.PeekOrAdd(bucketKey, bucket); exists {
			return existing // a concurrent request created it first
		}
	}
	return bucket
}

// selectRateLimiter returns the limiter for the caller's type, or nil if there is no limit, and the key that
// identifies the caller among callers of that type.
func (c *requestContext) selectRateLimiter() (limiter *rateLimiter, bucketKey string) {
	switch {
	case c.caller == anonymousCaller:
		return c.anonymousLimiter, c.resolveClientNetwork()
	case c.isPlayer():
		return c.playerLimiter, c.caller.Member
	case c.caller.KeyID == laurel.AdminKeyID:
		return nil, laurel.AdminKeyID
	}
	return c.keyLimiter, c.caller.KeyID
}

// selectBucket returns the caller's token bucket, or nil if there is no limit.
func (c *requestContext) selectBucket() *rate.Limiter {
	if limiter, bucketKey := c.selectRateLimiter(); limiter != nil {
		return limiter.getOrCreateBucket(bucketKey)
	}
	return nil
}

// applyRateLimit consumes one token from the caller's bucket. A rejected request consumes none.
func (c *requestContext) applyRateLimit() error {
	if bucket := c.selectBucket(); bucket != nil && !bucket.Allow() {
		return c.rejectOverRate(bucket)
	}
	return nil
}

// chargeTokens raises the cost of the request from the one token of applyRateLimit to tokenCount. The balance
// may become negative, so that a request of any cost can run. Every other request then fails until it recovers.
func (c *requestContext) chargeTokens(tokenCount int) error {
	if tokenCount <= 1 {
		return nil
	}
	limiter, bucketKey := c.selectRateLimiter()
	if limiter == nil {
		return nil
	}
	bucket := limiter.getOrCreateBucket(bucketKey)
	limiter.chargeMu.Lock()
	defer limiter.chargeMu.Unlock()
	if bucket.Tokens() < 0 {
		return c.rejectOverRate(bucket)
	}
	for remaining := tokenCount - 1; remaining > 0; remaining -= limiter.Burst {
		bucket.ReserveN(time.Now(), min(remaining, limiter.Burst)) // ReserveN ignores a count above the burst
	}
	return nil
}

// chargeEntries charges one token for every entriesPerToken entries that the request reads or writes.
func (c *requestContext) chargeEntries(entryCount int) error {
	return c.chargeTokens((entryCount + entriesPerToken - 1) / entriesPerToken)
}

// chargeBatchItems is chargeEntries, except that a player pays one token for each item.
func (c *requestContext) chargeBatchItems(itemCount int) error {
	if c.isPlayer() {
		return c.chargeTokens(itemCount)
	}
	return c.chargeEntries(itemCount)
}

// rejectOverRate sets Retry-After to the time until bucket has a token, and returns the error.
func (c *requestContext) rejectOverRate(bucket *rate.Limiter) error {
	retryAfterSeconds := max(int(math.Ceil((1-bucket.Tokens())/float64(bucket.Limit()))), 1)
	c.writer.Header().Set("Retry-After", strconv.Itoa(retryAfterSeconds))
	return laurel.ErrRateLimited.Errorf("rate limit of %v requests per second exceeded; retry after %d s", bucket.Limit(), retryAfterSeconds)
}

// resolveClientNetwork returns the client's IPv4 address, or its IPv6 /64 prefix, which is the allocation of
// one subscriber.
func (c *requestContext) resolveClientNetwork() string {
	clientIP := parseIPAddress(c.request.RemoteAddr)
	// Each proxy appends the address of its own peer. Entries to the left of an untrusted hop may be forged.
	for hops := strings.Join(c.request.Header["X-Forwarded-For"], ","); hops != "" && c.isTrustedProxy(clientIP); {
		commaIndex := strings.LastIndexByte(hops, ',')
		hop := parseIPAddress(strings.TrimSpace(hops[commaIndex+1:]))
		if !hop.IsValid() {
			break
		}
		clientIP, hops = hop, hops[:max(commaIndex, 0)]
	}
	if clientIP.Is6() {
		clientIP = netip.PrefixFrom(clientIP, 64).Masked().Addr()
	}
	return clientIP.String()
}

func (c *requestContext) isTrustedProxy(address netip.Addr) bool {
	return slices.ContainsFunc(c.config.TrustedProxies, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// parseIPAddress parses an IP address with an optional port. It returns the zero Addr for invalid input.
func parseIPAddress(text string) netip.Addr {
	if addrPort, err := netip.ParseAddrPort(text); err == nil {
		return addrPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}
