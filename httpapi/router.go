package httpapi

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel"
)

const (
	boardPath   = "/v1/boards/{board}"
	memberPath  = boardPath + "/members/{member}"
	profilePath = "/v1/members/{member}"
)

// route defines one API operation: its method and path, its access rules, its handler and its documentation.
type route struct {
	method, path string
	handler      func(*requestContext) error

	role   requiredRole
	access accessLevel
	// allowsScopedKey admits board-scoped keys to a route whose path has no {board}. The handler must then
	// enforce the key's boards itself. Without it, such a route requires a key for all boards.
	allowsScopedKey bool
	// allowsLastKnownKey admits, while the store is unreachable, a key that was valid when it last responded.
	allowsLastKnownKey bool
	// params are the query parameters and headers. Any other query parameter is rejected.
	params []*parameter
	// isBulk selects Config.MaxBatchBytes as the body limit, and the longer timeout.
	isBulk bool

	// operationID is the operation's name in generated clients, metrics and audit entries.
	operationID               string
	tag, summary, description string
	// requestExample and responseExample are example bodies, whose Go types determine the schemas. A route
	// without a responseExample responds 204.
	requestExample, responseExample any
	hasOptionalBody                 bool
	// mayCreate means that the success status is 200 or 201, and alwaysCreates that it is always 201.
	mayCreate, alwaysCreates bool
	// errors are specific to this route. listErrorCodes adds the common ones.
	errors []*laurel.Error

	// newRouteTable derives the remaining fields.
	pathSegments []string
	hasBoard     bool
	maxBodyBytes int64
	timeout      time.Duration
}

// mediaTypes replaces the example of a request or response body that is not JSON.
type mediaTypes []string

// newRouteTable returns every route of the API. matchRoute scans the table linearly, so the most frequent
// operations come first. /docs and the tags of /openapi.json use the same order.
func newRouteTable(config *Config) []*route {
	routes := slices.Concat(
		newScoreRoutes(),
		newEntryRoutes(),
		newRankingRoutes(),
		newMemberRoutes(),
		newProfileRoutes(),
		newImportExportRoutes(),
		newBoardRoutes(),
		newLiveRoutes(),
		newLeagueRoutes(),
		newWebhookRoutes(),
		newHistoryRoutes(),
		newSourceRoutes(),
		newBackupRoutes(),
		newReviewRoutes(),
		newBanRoutes(),
		newErasureRoutes(),
		newKeyRoutes(),
		newTokenRoutes(),
		newCallerRoutes(),
		newAuditRoutes(),
		newMetricsRoutes(),
		newPprofRoutes(),
		newHealthRoutes(),
		newOpenAPIRoutes(),
		newDocsRoutes(),
	)
	for _, rt := range routes {
		rt.pathSegments = strings.Split(rt.path, "/")
		rt.hasBoard = slices.Contains(rt.pathSegments, "{board}")
		rt.maxBodyBytes, rt.timeout = config.MaxBodyBytes, config.Timeout
		if rt.isBulk {
			rt.maxBodyBytes, rt.timeout = config.MaxBatchBytes, 4*config.Timeout
		}
	}
	return routes
}

func isWildcard(segment string) bool { return segment != "" && segment[0] == '{' }

func (rt *route) matchesPath(segments []string) bool {
	return slices.EqualFunc(rt.pathSegments, segments, func(pattern, segment string) bool { return pattern == segment || isWildcard(pattern) })
}

// matchRoute sets c.route. It replaces http.ServeMux, which cannot match the member "/" and redirects some
// paths to the path of a different member.
func (c *requestContext) matchRoute() error {
	if err := c.splitPath(); err != nil {
		return err
	}
	method := c.request.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for _, rt := range c.routes {
		if rt.method == method && rt.matchesPath(c.pathSegments) {
			c.route, c.timeout = rt, rt.timeout
			return nil
		}
	}
	var allowedMethods []string
	for _, rt := range c.routes {
		if rt.matchesPath(c.pathSegments) {
			allowedMethods = append(allowedMethods, rt.method)
		}
	}
	if allowedMethods == nil {
		return laurel.ErrNotFound.Errorf("no route matches %.200q; see /docs for the operations, and encode a / in a member as %%2F", c.request.URL.Path)
	}
	allowHeader := strings.Join(allowedMethods, ", ")
	c.writer.Header().Set("Allow", allowHeader)
	return errMethodNotAllowed.Errorf("method %.20s is not allowed for this path; use %s", c.request.Method, allowHeader)
}

// maxPathSegments exceeds the segment count of every route.
const maxPathSegments = 16

// splitPath sets c.pathSegments to the decoded segments of the request path.
func (c *requestContext) splitPath() (err error) {
	// RawPath is set whenever decoding loses information, such as the difference between / and %2F.
	path, isEscaped := c.request.URL.Path, c.request.URL.RawPath != ""
	if isEscaped {
		path = c.request.URL.RawPath
	}
	for segment := range strings.SplitSeq(path, "/") {
		if isEscaped {
			if segment, err = url.PathUnescape(segment); err != nil {
				return laurel.ErrInvalid.FieldErrorf("path", "%v; encode a %% as %%25", err)
			}
		}
		if c.pathSegments = append(c.pathSegments, segment); len(c.pathSegments) == maxPathSegments {
			break
		}
	}
	return nil
}

// pathValue returns the path segment that matched one of the route's wildcards, such as "{board}".
func (c *requestContext) pathValue(wildcard string) string {
	return c.pathSegments[slices.Index(c.route.pathSegments, wildcard)]
}

func (c *requestContext) boardName() string { return c.pathValue("{board}") }

func (c *requestContext) memberID() string { return c.pathValue("{member}") }

// loadBoard returns the board in the path, and caches it in c.board.
func (c *requestContext) loadBoard() (board *laurel.Board, err error) {
	if c.board == nil {
		c.board, err = c.db.Board(c.ctx, c.boardName())
	}
	return c.board, err
}
