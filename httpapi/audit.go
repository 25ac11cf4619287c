package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
)

const auditWriteTimeout = 5 * time.Second

var paramBoardFilter = &parameter{name: "board", description: "Returns only the entries for this board."}

func newAuditRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/v1/audit", handler: (*requestContext).handleListAudit,
		role: roleAdmin, allowsScopedKey: true,
		operationID: "listAudit", tag: tagAccess, summary: "List the audit log",
		description: "Returns the latest 10,000 admin requests and the key that made each, newest first. " +
			"A board-scoped key sees the requests on its boards, and its own requests.",
		params: []*parameter{paramBoardFilter, paramListLimit, paramCursor},
		responseExample: laurel.AuditList{Entries: []laurel.AuditEntry{{
			Time: exampleTime, KeyID: exampleKey.ID, KeyName: "support", Action: "ban", Board: "points", Member: "kit", Status: http.StatusNoContent,
		}}},
	}}
}

func (c *requestContext) handleListAudit() error {
	boardFilter := c.paramValue(paramBoardFilter).text
	return c.sendResult(c.db.Audit(c.ctx, c.buildListQuery(), func(entry laurel.AuditEntry) bool {
		return (boardFilter == "" || entry.Board == boardFilter) && (c.caller.CanAccessBoard(entry.Board) || entry.KeyID == c.caller.KeyID)
	}))
}

// recordAuditEntry appends the pending audit entry, if there is one. It runs before the first byte of the
// response, so a client that has the response can already read the entry. A handler sets Member and Target in
// c.auditEntry if the path does not contain them.
func (c *requestContext) recordAuditEntry(status int) {
	if !c.auditPending {
		return
	}
	c.auditPending = false
	entry := c.auditEntry
	entry.KeyID, entry.KeyName = c.caller.KeyID, c.caller.Name
	entry.Action, entry.Status, entry.Options = c.route.operationID, status, c.collectAuditOptions()
	// The path of a request that failed with 4xx may contain anything, such as a key's secret instead of its id,
	// so only its board is recorded.
	for i, pattern := range c.route.pathSegments {
		switch value := c.pathSegments[i]; {
		case pattern == "{board}":
			entry.Board = fmt.Sprintf("%.64s", value)
		case !isWildcard(pattern) || status >= 400 && status < 500:
		case pattern != "{member}":
			entry.Target = fmt.Sprintf("%.256s", value)
		case c.route.hasBoard: // excludes erasure, which must not record the member
			entry.Member = fmt.Sprintf("%.512s", value)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), auditWriteTimeout)
	defer cancel()
	if err := serverapi.GetServices(c.db).Audit.Append(ctx, entry); err != nil {
		c.config.Logger.Error("audit write failed; an admin request may be missing from the audit log",
			"key_id", entry.KeyID, "action", entry.Action, "board", entry.Board, "target", entry.Target, "status", status, "error", err)
	}
}

// collectAuditOptions returns the request's parameters that cannot contain a secret or a member.
func (c *requestContext) collectAuditOptions() map[string]string {
	options := map[string]string{}
	for i, p := range c.route.params {
		if value := &c.paramValues[i]; value.present && (p.kind != kindString || slices.Contains(rankingParams, p)) {
			options[p.name] = fmt.Sprintf("%.128s", value.text)
		}
	}
	return options
}
