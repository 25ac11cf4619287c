package httpapi

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/laurel/laurel"
)

type memberHistory struct {
	History []laurel.Standing `json:"history"`
}

type copyRequest struct {
	Name string       `json:"name,omitempty"`
	Spec *laurel.Spec `json:"spec,omitzero"`
}

var (
	paramPeriods   = &parameter{name: "periods", kind: kindInteger, min: 1, max: 400, description: "The number of periods to search. Defaults to 30."}
	paramForceCopy = &parameter{
		name: "force", kind: kindBoolean,
		description: "Allows the copy to replace the board even if it drops a column, or rankings that have entries.",
	}
)

func newHistoryRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: memberPath + "/history", handler: (*requestContext).handleGetHistory,
		role: roleRead, access: accessPlayers,
		operationID: "getHistory", tag: tagHistory, summary: "Get a member's history",
		description:     "Returns the member's standings in the selected period and the preceding ones, newest first. Periods without an entry are omitted.",
		params:          withRankingParams(paramPeriods),
		responseExample: memberHistory{[]laurel.Standing{exampleStanding}},
	}, {
		method: http.MethodPost, path: boardPath + "/close", handler: (*requestContext).handleClose,
		role:        roleAdmin,
		operationID: "close", tag: tagHistory, summary: "Close a period or a scope",
		description: "Permanently closes a period in every scope, a scope in every period or, if both are specified, that one ranking. " +
			"With neither, it closes the current period. An empty period or scope is rejected. Closed rankings remain readable.",
		params:          withRankingParams(paramProgress),
		responseExample: laurel.CloseReport{Board: "points", Scope: "season5", Rankings: 1, Archived: true},
		errors:          []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodPost, path: boardPath + "/copy", handler: (*requestContext).handleCopyBoard,
		role:        roleAdmin,
		operationID: "copyBoard", tag: tagHistory, summary: "Copy a board",
		description: "Copies the board to a different name, a different spec or both. Without a name, the copy replaces the board. " +
			"The board is read-only during the copy, and is unchanged if the copy fails.",
		params:          []*parameter{paramForceCopy, paramProgress},
		requestExample:  copyRequest{Name: "points-copy"},
		responseExample: laurel.CopyReport{From: "points", Board: "points-copy", Rankings: 2, Entries: 1000},
		errors:          []*laurel.Error{laurel.ErrBusy, laurel.ErrSpecConflict, laurel.ErrOverflow},
	}}
}

func (c *requestContext) handleGetHistory() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	history, err := view.History(c.ctx, c.memberID(), c.paramValue(paramPeriods).integer)
	return c.sendResult(memberHistory{history}, err)
}

func (c *requestContext) handleClose() error {
	return c.runLongViewOperation(func(view laurel.View, _ progressFunc) (any, error) { return view.Close(c.ctx) })
}

func (c *requestContext) handleCopyBoard() error {
	var request copyRequest
	if err := c.readJSON(&request); err != nil {
		return err
	}
	if err := c.checkBoardAccess(cmp.Or(request.Name, c.boardName())); err != nil {
		return err
	}
	c.auditEntry.Target = fmt.Sprintf("%.64s", request.Name)
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.runLongOperation(func(onProgress progressFunc) (any, error) {
		return board.Copy(c.ctx, laurel.CopyOptions{Name: request.Name, Spec: request.Spec, Force: c.paramValue(paramForceCopy).boolean, Progress: onProgress})
	})
}
