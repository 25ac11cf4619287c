package httpapi

import (
	"net/http"
	"time"

	"github.com/laurel/laurel"
)

func newTokenRoutes() []*route {
	return []*route{{
		method: http.MethodPost, path: "/v1/tokens", handler: (*requestContext).handleCreateToken,
		role: roleWrite, allowsScopedKey: true, alwaysCreates: true,
		operationID: "createToken", tag: tagAccess, summary: "Create a player token",
		description:     "The token is for one player's client. It can read its boards and, where guards.players is true, submit as that member.",
		requestExample:  laurel.TokenSpec{Member: "ada", Boards: []string{"points"}, Scopes: []string{"jp"}, TTL: "1h"},
		responseExample: laurel.Token{Token: "eyJhbGciOi...", Expires: exampleTime.Add(time.Hour)},
	}, {
		method: http.MethodDelete, path: "/v1/tokens", handler: (*requestContext).handleRevokeTokens,
		role: roleWrite, allowsScopedKey: true,
		operationID: "revokeTokens", tag: tagAccess, summary: "Revoke a key's tokens",
		description: "Revokes every token that the calling key has issued so far. This takes effect on every server within one second. The key remains valid.",
	}}
}

func (c *requestContext) handleCreateToken() error {
	var spec laurel.TokenSpec
	if err := c.readJSON(&spec); err != nil {
		return err
	}
	return c.sendSecret(c.db.CreateToken(c.ctx, c.caller.KeyID, spec))
}

func (c *requestContext) handleRevokeTokens() error {
	// The audit log is bounded, so auditing a write key's requests would let it evict admin entries.
	c.auditPending = c.caller.Role == laurel.RoleAdmin
	return c.sendNoContent(c.db.RevokeTokens(c.ctx, c.caller.KeyID))
}
