package httpapi

import (
	"net/http"

	"github.com/laurel/laurel"
)

func newBanRoutes() []*route {
	const banPath = boardPath + "/bans/{member}"
	return []*route{{
		method: http.MethodPut, path: banPath, handler: (*requestContext).handleBan,
		role:        roleAdmin,
		operationID: "ban", tag: tagFairPlay, summary: "Ban a member",
		description: "Hides the member from every ranking of the board, including past ones, and refuses the member's submissions. Lower-ranked entries move up.",
		errors:      []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodDelete, path: banPath, handler: (*requestContext).handleUnban,
		role:        roleAdmin,
		operationID: "unban", tag: tagFairPlay, summary: "Unban a member",
		description: "Restores all of the member's entries unchanged. It succeeds even if the member is not banned.",
		errors:      []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodGet, path: boardPath + "/bans", handler: (*requestContext).handleListBans,
		role:        roleAdmin,
		operationID: "listBans", tag: tagFairPlay, summary: "List bans",
		description:     "Returns the banned members, in byte order.",
		params:          []*parameter{paramListLimit, paramCursor},
		responseExample: laurel.BanList{Bans: []laurel.Ban{{Member: "kit", Since: exampleTime}}, Total: 1},
	}}
}

func (c *requestContext) handleBan() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.sendNoContent(board.Ban(c.ctx, c.memberID()))
}

func (c *requestContext) handleUnban() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.sendNoContent(board.Unban(c.ctx, c.memberID()))
}

func (c *requestContext) handleListBans() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.sendResult(board.Bans(c.ctx, c.buildListQuery()))
}
