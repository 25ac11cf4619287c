package httpapi

import (
	"errors"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
)

// requiredRole is the minimum role that a key needs for a route.
type requiredRole int

const (
	// roleAdmin is the zero value, so that a route that omits its role fails closed.
	roleAdmin requiredRole = iota
	roleWrite
	roleRead
	// roleNone skips authentication.
	roleNone
)

func (r requiredRole) String() string { return [...]string{"admin", "write", "read", "none"}[r] }

// accessLevel specifies which restricted callers a route admits, in addition to keys with its role.
// Restricted callers see only public fields.
type accessLevel int

const (
	accessKeysOnly accessLevel = iota
	// accessPlayers also admits player tokens for the board.
	accessPlayers
	// accessPublic also admits those player tokens and, if the board is public, every caller.
	accessPublic
)

// authorizeRequest authenticates the caller, enforces the route's access rules and applies the rate limit.
// Every request passes through it before its handler runs.
func (c *requestContext) authorizeRequest() error {
	if c.route.role == roleNone {
		return nil
	}
	if err := c.authenticateCaller(); err != nil {
		return err
	}
	permissionErr := c.checkPermission()
	if c.usesPublicAccess = permissionErr != nil; c.usesPublicAccess && c.route.access != accessPublic {
		return permissionErr
	}
	if err := c.applyRateLimit(); err != nil || !c.usesPublicAccess {
		return err
	}
	board, err := c.loadBoard()
	if err == nil && !serverapi.GetAccess(board).Public {
		err = serverapi.ReloadSpec(c.ctx, board) // another process may have made the board public since its spec was cached
	}
	return c.concealPrivateBoard(err)
}

// checkPermission checks the caller's role and boards against the route, and ignores public access.
func (c *requestContext) checkPermission() error {
	caller, rt := c.caller, c.route
	switch {
	case caller == anonymousCaller:
		return errMissingCredential
	case caller.Role == laurel.RolePlayer && rt.access == accessKeysOnly:
		return laurel.ErrForbidden.Errorf("this operation does not accept a player token; use a key with the role %s", rt.role)
	case caller.Role != laurel.RolePlayer && !caller.Role.Includes(laurel.Role(rt.role.String())):
		return laurel.ErrForbidden.Errorf("this operation requires a key with the role %s, but this key has the role %s", rt.role, caller.Role)
	case rt.hasBoard:
		return c.checkBoardAccess(c.boardName())
	case caller.Boards != nil && !rt.allowsScopedKey:
		return laurel.ErrForbidden.Errorf("this operation requires a key for all boards")
	}
	return nil
}

// checkBoardAccess checks that the credential covers board. Handlers must call it for every board that a
// request names outside its path.
func (c *requestContext) checkBoardAccess(board string) error {
	if c.caller.CanAccessBoard(board) {
		return nil
	}
	return laurel.ErrForbidden.Errorf("this credential cannot access board %.70q; its boards are %.200s", board, strings.Join(c.caller.Boards, ", "))
}

// concealPrivateBoard replaces err, which may be nil, with a permission error if the caller depends on public
// access and the board is private or missing. The two cases are thus indistinguishable to that caller.
func (c *requestContext) concealPrivateBoard(err error) error {
	if !c.usesPublicAccess || errors.Is(err, laurel.ErrUnavailable) || errors.Is(err, laurel.ErrRateLimited) {
		return err
	}
	if c.board == nil || !serverapi.GetAccess(c.board).Public || errors.Is(err, laurel.ErrBoardNotFound) {
		return c.checkPermission()
	}
	return err
}

// reauthorizeRequest is called periodically by long-lived requests, such as streams. It fails once the key is
// revoked, the token has expired, or the board has become private and the caller depends on public access.
func (c *requestContext) reauthorizeRequest() error {
	if err := c.authenticateCaller(); err != nil || !c.usesPublicAccess {
		return err
	}
	return c.concealPrivateBoard(nil) // no reload is needed: the DB keeps the spec of a watched board current
}

func (c *requestContext) isPlayer() bool {
	return c.caller != nil && c.caller.Role == laurel.RolePlayer
}

// isRestricted reports whether the caller may see only public fields.
func (c *requestContext) isRestricted() bool { return c.usesPublicAccess || c.isPlayer() }

// requireAdmin guards an admin-only action on a route with a lower role, and marks the request for auditing.
// field and action identify the action in the error.
func (c *requestContext) requireAdmin(field, action string) error {
	if c.caller.Role != laurel.RoleAdmin {
		return laurel.ErrForbidden.FieldErrorf(field, "%s requires a key with the role admin", action)
	}
	c.auditPending = true
	return nil
}

// authorizeSubmission checks that the caller may submit s to board, either alone or as a batch item.
func (c *requestContext) authorizeSubmission(board string, s *laurel.Submission) error {
	if err := c.checkBoardAccess(board); err != nil {
		return err
	}
	if s.Backfill {
		return c.requireAdmin("backfill", "writing to closed periods")
	}
	if !c.isPlayer() {
		return nil
	}
	forbiddenScopeIndex := slices.IndexFunc(s.Scopes, func(scope string) bool { return !slices.Contains(c.caller.Scopes, scope) })
	switch {
	case s.Member != c.caller.Member:
		return laurel.ErrForbidden.FieldErrorf("member", "this token can submit only as %q", c.caller.Member)
	case !s.Time.IsZero():
		return laurel.ErrForbidden.FieldErrorf("time", "a player token cannot set the submission time; omit it")
	case forbiddenScopeIndex >= 0:
		return laurel.ErrForbidden.FieldErrorf("scopes", "%.130q is not one of this token's scopes", s.Scopes[forbiddenScopeIndex])
	}
	return c.checkPlayerWrites(board)
}

// checkPlayerWrites checks that a board accepts submissions from player tokens. It reloads the spec from the
// store, once per request and board, because a submission accepted under a stale spec cannot be rolled back.
func (c *requestContext) checkPlayerWrites(boardName string) error {
	if slices.Contains(c.playerWritableBoards, boardName) {
		return nil
	}
	board, err := c.db.Board(c.ctx, boardName)
	if err == nil {
		err = serverapi.ReloadSpec(c.ctx, board)
	}
	if err != nil {
		return err
	}
	if !serverapi.GetAccess(board).Players {
		return laurel.ErrForbidden.Errorf("board %q does not accept submissions from player tokens; set guards.players in its spec", boardName)
	}
	c.playerWritableBoards = append(c.playerWritableBoards, boardName)
	return nil
}
