package httpapi

import (
	"net/http"

	"github.com/laurel/laurel"
)

func newCallerRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/v1/me", handler: (*requestContext).handleGetCaller,
		role: roleRead, access: accessPlayers, allowsScopedKey: true,
		operationID: "getCaller", tag: tagAccess, summary: "Get the current caller",
		description:     "Returns the role and the boards of the request's key or token.",
		responseExample: laurel.Caller{KeyID: exampleKey.ID, Name: exampleKey.Name, Role: exampleKey.Role, Boards: exampleKey.Boards},
	}}
}

func (c *requestContext) handleGetCaller() error { return c.sendResult(c.caller, nil) }
