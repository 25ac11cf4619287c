package httpapi

import (
	"net/http"
	"slices"

	"github.com/laurel/laurel"
)

type keyList struct {
	Keys []laurel.Key `json:"keys"`
}

func newKeyRoutes() []*route {
	return []*route{{
		method: http.MethodPost, path: "/v1/keys", handler: (*requestContext).handleCreateKey,
		role: roleAdmin, allowsScopedKey: true, alwaysCreates: true,
		operationID: "createKey", tag: tagAccess, summary: "Create a key",
		description:     "The key is returned only in this response. Its boards must be a subset of the calling key's, and revoking the calling key also revokes it.",
		requestExample:  exampleKey.KeySpec,
		responseExample: laurel.NewKey{Key: exampleKey, Secret: "laurel_" + exampleKey.ID + "_..."},
	}, {
		method: http.MethodGet, path: "/v1/keys", handler: (*requestContext).handleListKeys,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "listKeys", tag: tagAccess, summary: "List keys",
		description:     "Returns the keys, oldest first. A board-scoped key sees only keys whose boards are a subset of its own.",
		responseExample: keyList{[]laurel.Key{exampleKey}},
	}, {
		method: http.MethodDelete, path: "/v1/keys/{id}", handler: (*requestContext).handleRevokeKey,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "revokeKey", tag: tagAccess, summary: "Revoke a key",
		description: "Revokes the key and its descendant keys, tokens and webhooks. This takes effect on every server within one second.",
		errors:      []*laurel.Error{laurel.ErrNotFound},
	}}
}

func (c *requestContext) handleCreateKey() error {
	var spec laurel.KeySpec
	if err := c.readJSON(&spec); err != nil {
		return err
	}
	key, err := c.db.CreateKey(c.ctx, c.caller.KeyID, spec)
	c.auditEntry.Target = key.ID
	return c.sendSecret(key, err)
}

func (c *requestContext) handleListKeys() error {
	keys, err := c.db.Keys(c.ctx)
	keys = slices.DeleteFunc(keys, func(key laurel.Key) bool { return !c.caller.CanAccessBoards(key.Boards) })
	return c.sendResult(keyList{keys}, err)
}

func (c *requestContext) handleRevokeKey() error {
	return c.sendNoContent(c.db.RevokeKey(c.ctx, c.caller.KeyID, c.pathValue("{id}")))
}
