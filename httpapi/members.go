package httpapi

import (
	"context"
	"encoding/json/jsontext"
	"net/http"

	"github.com/laurel/laurel"
)

type entryData struct {
	Data jsontext.Value `json:"data"`
}

func newMemberRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: memberPath, handler: (*requestContext).handleGetMember,
		role: roleRead, access: accessPublic,
		operationID: "getMember", tag: tagMembers, summary: "Get a member's rank",
		description:     "Returns one entry and its position in the ranking.",
		params:          withRankingParams(paramProfiles),
		responseExample: exampleStanding,
		errors:          []*laurel.Error{laurel.ErrMemberNotFound},
	}, {
		method: http.MethodPatch, path: memberPath, handler: (*requestContext).handleSetData,
		role:        roleWrite,
		operationID: "setData", tag: tagMembers, summary: "Replace an entry's data",
		description:     "Applies to the ranking that the parameters select or, without parameters, to all open rankings. No rank changes. Null removes the data.",
		params:          rankingParams,
		requestExample:  entryData{exampleData},
		responseExample: entryData{exampleData},
		errors:          []*laurel.Error{laurel.ErrMemberNotFound},
	}, {
		method: http.MethodDelete, path: memberPath, handler: (*requestContext).handleRemoveMember,
		role:        roleWrite,
		operationID: "removeMember", tag: tagMembers, summary: "Remove an entry",
		description: "Applies to the ranking that the parameters select or, without parameters, to all open rankings. It succeeds even if the member has no entry.",
		params:      rankingParams,
	}}
}

func (c *requestContext) handleGetMember() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	standing, err := view.Member(c.ctx, c.memberID())
	if err != nil {
		return err
	}
	return c.sendEncoded(appendStanding(c.responseBuffer, &standing))
}

// entryEditor is a *laurel.Board, which edits all its open rankings, or a laurel.View, which edits one.
type entryEditor interface {
	Remove(ctx context.Context, member string) error
	SetData(ctx context.Context, member string, data jsontext.Value) error
}

// loadEntryEditor returns the view if the request selects a ranking, and otherwise the board.
func (c *requestContext) loadEntryEditor() (entryEditor, error) {
	if !c.hasRankingParams() {
		return c.loadBoard()
	}
	return c.loadViewForWrite()
}

func (c *requestContext) handleSetData() error {
	editor, err := c.loadEntryEditor()
	if err != nil {
		return err
	}
	var request entryData
	if err := c.readJSON(&request); err != nil {
		return err
	}
	if request.Data == nil {
		return laurel.ErrInvalid.FieldErrorf("data", `is missing; specify an object such as {"car": "red"}, or null to remove the data`)
	}
	return c.sendResult(request, editor.SetData(c.ctx, c.memberID(), request.Data))
}

func (c *requestContext) handleRemoveMember() error {
	editor, err := c.loadEntryEditor()
	if err != nil {
		return err
	}
	return c.sendNoContent(editor.Remove(c.ctx, c.memberID()))
}
