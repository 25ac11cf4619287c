package httpapi

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/budget"
	"github.com/laurel/laurel/internal/serverapi"
	"github.com/laurel/laurel/transfer"
)

// Config configures a Handler.
type Config struct {
	// AdminKeys are authorized for every operation. At least one is required; a second allows key rotation.
	AdminKeys []string
	// KeyLimit is the rate limit per key, except for the AdminKeys, and defaults to Unlimited. PlayerLimit is
	// the limit per member for player tokens, and defaults to 10 requests per second. AnonymousLimit is the
	// limit per IP address for anonymous reads of public boards, and defaults to 20 requests per second.
	KeyLimit, PlayerLimit, AnonymousLimit Limit
	// TrustedProxies are the peers whose X-Forwarded-For header is trusted for the client's IP address.
	TrustedProxies []netip.Prefix
	// CORSOrigins are the origins, such as https://game.example or *, that may call the API from a browser.
	CORSOrigins []string
	// Logger receives server-side errors. It defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, such as the result of metrics.New, records requests and serves /metrics. It may be nil.
	Metrics Metrics
	// Version is the version in the OpenAPI document. It defaults to "dev".
	Version string
	// MaxBodyBytes limits a single-object request body, and each item of a batch. It defaults to 128 KiB.
	MaxBodyBytes int64
	// MaxBatchBytes limits a batch request body. It defaults to 64 MiB, which is enough for 10,000
	// submissions with 4 KiB of data each.
	MaxBatchBytes int64
	// MaxImportBytes limits the size of an imported file. It defaults to 4 GiB.
	MaxImportBytes int64
	// MemoryBudgetBytes is the memory that large request bodies, responses, live pages, imports and exports
	// share. A request past its caller's share waits up to a sixth of Timeout, and then fails with
	// rate_limited. It defaults to 192 MiB.
	MemoryBudgetBytes int64
	// Timeout applies separately to reading the request body and to writing the response. Batch requests get
	// four times this value, and streams apply it to each read or write. It defaults to 30 s.
	Timeout time.Duration
}

// Handler serves the HTTP API of one DB.
type Handler struct {
	db          *laurel.DB
	config      Config
	adminKeys   adminKeySet
	routes      []*route
	draining    atomic.Bool
	liveStreams streamCounter
	liveUpdates updateReservations
	memory      *budget.Budget

	keyLimiter, playerLimiter, anonymousLimiter *rateLimiter
	// loadOpenAPI and loadDocs render their document on first use and cache it.
	loadOpenAPI, loadDocs func() ([]byte, error)
}

// New returns a Handler for db. The caller remains responsible for closing db.
func New(db *laurel.DB, config Config) (*Handler, error) {
	switch {
	case db == nil:
		return nil, errors.New("httpapi: the DB is nil")
	case config.MaxBodyBytes < 0, config.MaxBatchBytes < 0, config.MaxImportBytes < 0, config.MemoryBudgetBytes < 0, config.Timeout < 0:
		return nil, errors.New("httpapi: MaxBodyBytes, MaxBatchBytes, MaxImportBytes, MemoryBudgetBytes and Timeout must not be negative; use 0 for the defaults")
	}
	adminKeys, err := newAdminKeySet(config.AdminKeys)
	if err != nil {
		return nil, err
	}
	if config.CORSOrigins, err = normalizeOrigins(config.CORSOrigins); err != nil {
		return nil, err
	}
	config.AdminKeys, config.TrustedProxies = nil, slices.Clone(config.TrustedProxies)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Version = cmp.Or(config.Version, "dev")
	config.MaxBodyBytes = cmp.Or(config.MaxBodyBytes, 128<<10)
	config.MaxBatchBytes = cmp.Or(config.MaxBatchBytes, 64<<20)
	config.MaxImportBytes = cmp.Or(config.MaxImportBytes, transfer.DefaultMaxBytes)
	config.Timeout = cmp.Or(config.Timeout, 30*time.Second)

	h := &Handler{
		db: db, config: config, adminKeys: adminKeys, routes: newRouteTable(&config),
		liveStreams: streamCounter{counts: map[quotaKey]int{}},
		liveUpdates: updateReservations{byUpdate: map[*laurel.Update]*sharedReservation{}},
		memory:      budget.New(cmp.Or(config.MemoryBudgetBytes, DefaultMemoryBudgetBytes)),
	}
	var errs [3]error
	h.keyLimiter, errs[0] = newRateLimiter("KeyLimit", config.KeyLimit, Unlimited)
	h.playerLimiter, errs[1] = newRateLimiter("PlayerLimit", config.PlayerLimit, DefaultPlayerRate)
	h.anonymousLimiter, errs[2] = newRateLimiter("AnonymousLimit", config.AnonymousLimit, DefaultAnonymousRate)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	h.loadOpenAPI, h.loadDocs = sync.OnceValues(h.encodeOpenAPI), sync.OnceValues(h.renderDocs)
	if services := serverapi.GetServices(db); config.Metrics != nil && !services.Manual {
		services.Keys.StartPolling() // so that /metrics knows the keys when an outage begins
	}
	return h, nil
}

// Drain makes /readyz fail from now on, so that load balancers stop routing to this server, and ends live
// streams. Other requests are still served.
func (h *Handler) Drain() { h.draining.Store(true) }

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := requestPool.Get().(*requestContext)
	c.Handler, c.writer, c.request, c.ctx, c.timeout = h, w, r, r.Context(), h.config.Timeout
	c.startTime = time.Now()
	defer c.finishRequest()
	if err := c.serveRequest(); err != nil {
		c.sendError(err)
	}
}
