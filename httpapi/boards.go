package httpapi

import (
	"errors"
	"net/http"
	"slices"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/serverapi"
)

type boardList struct {
	Boards []laurel.BoardInfo `json:"boards"`
}

var paramEnsure = &parameter{
	name: "ensure", kind: kindBoolean,
	description: "Never modifies an existing board: creates the board if it is missing, responds 200, and fails if the board has a different spec.",
}

var paramForceSpec = &parameter{
	name: "force", kind: kindBoolean,
	description: "Allows a change that deletes or misstates entries: setting or shortening delete_after or member_ttl, " +
		"moving closes into the past, or adding a period kind whose current period cannot be computed.",
}

func newBoardRoutes() []*route {
	return []*route{{
		method: http.MethodPut, path: boardPath, handler: (*requestContext).handlePutBoard,
		role: roleAdmin, mayCreate: true,
		operationID: "putBoard", tag: tagBoards, summary: "Create or update a board",
		description:     "An empty body creates a board with the default spec. Once a board has entries, a change that would reorder or reinterpret them is rejected.",
		params:          []*parameter{paramEnsure, paramForceSpec, paramIfMatch},
		requestExample:  exampleSpec,
		responseExample: exampleBoard,
		errors:          []*laurel.Error{laurel.ErrSpecConflict, laurel.ErrBusy, laurel.ErrPreconditionFailed},
	}, {
		method: http.MethodGet, path: "/v1/boards", handler: (*requestContext).handleListBoards,
		role: roleRead, access: accessPlayers, allowsScopedKey: true,
		operationID: "listBoards", tag: tagBoards, summary: "List boards",
		description:     "Returns the boards that the key or token can access, sorted by name.",
		responseExample: boardList{[]laurel.BoardInfo{exampleBoard}},
	}, {
		method: http.MethodGet, path: boardPath, handler: (*requestContext).handleGetBoard,
		role: roleRead, access: accessPlayers,
		operationID: "getBoard", tag: tagBoards, summary: "Get a board",
		description:     "Returns the board's spec, with all defaults applied. The response has an ETag, for If-Match.",
		responseExample: exampleBoard,
	}, {
		method: http.MethodDelete, path: boardPath, handler: (*requestContext).handleDeleteBoard,
		role:        roleAdmin,
		operationID: "deleteBoard", tag: tagBoards, summary: "Delete a board",
		description: "Deletes the board and all its entries. A new board with the same name inherits nothing.",
		params:      []*parameter{paramIfMatch},
		errors:      []*laurel.Error{laurel.ErrPreconditionFailed},
	}}
}

func (c *requestContext) handlePutBoard() error {
	var spec laurel.Spec
	body, err := c.readBody()
	if err == nil && len(body) > 0 {
		err = decodeJSON(body, "spec", &spec)
	}
	if err != nil {
		return err
	}
	info, created := laurel.BoardInfo{Name: c.boardName()}, false
	if info.Spec, err = spec.Complete(); err != nil {
		return err
	}
	switch {
	case c.paramValue(paramEnsure).boolean:
		_, err = c.db.EnsureBoard(c.ctx, info.Name, spec)
	case len(body) == 0:
		created, err = true, serverapi.GetServices(c.db).Catalog.CreateDefaultBoard(c.ctx, info.Name, c.getIfMatch())
	default:
		_, created, err = c.db.PutBoardWith(c.ctx, info.Name, spec, laurel.PutOptions{Force: c.paramValue(paramForceSpec).boolean, IfMatch: c.getIfMatch()})
	}
	switch {
	case err != nil:
		return err
	case created:
		return c.sendJSON(http.StatusCreated, c.redactBoard(info))
	}
	return c.sendJSON(http.StatusOK, c.redactBoard(info))
}

func (c *requestContext) handleListBoards() error {
	boards, err := c.listAccessibleBoards()
	redacted := make([]laurel.BoardInfo, len(boards))
	for i, info := range boards {
		redacted[i] = c.redactBoard(info)
	}
	return c.sendResult(boardList{redacted}, err)
}

// listAccessibleBoards returns the caller's boards. For a board-scoped credential it looks them up by name,
// which avoids scanning the whole catalog.
func (c *requestContext) listAccessibleBoards() (boards []laurel.BoardInfo, err error) {
	if c.caller.Boards == nil {
		return c.db.Boards(c.ctx)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(c.caller.Boards))) {
		var info laurel.BoardInfo
		board, err := c.db.Board(c.ctx, name)
		if err == nil {
			info, err = board.Info(c.ctx)
		}
		if err == nil {
			boards = append(boards, info)
		} else if !errors.Is(err, laurel.ErrBoardNotFound) {
			return nil, err
		}
	}
	return boards, nil
}

func (c *requestContext) handleGetBoard() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	info, err := board.Info(c.ctx)
	if err == nil {
		c.writer.Header().Set("ETag", info.ETag)
	}
	return c.sendResult(c.redactBoard(info), err)
}

func (c *requestContext) handleDeleteBoard() error {
	return c.sendNoContent(serverapi.GetServices(c.db).Catalog.DeleteBoard(c.ctx, c.boardName(), c.getIfMatch()))
}
