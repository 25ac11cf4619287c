package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

func buildMemberPath(parentPath, member string) string {
	return parentPath + "/members/" + url.PathEscape(member)
}

// Member returns the standing of member, or laurel.ErrMemberNotFound.
func (v View) Member(ctx context.Context, member string) (laurel.Standing, error) {
	return getJSON[laurel.Standing](ctx, v.client, buildMemberPath(v.boardPath, member), v.buildEntriesQuery())
}

// History returns the standings of member in the view's period and earlier ones, newest first. periods is the
// number of periods to examine: 1-400, or 0 for the default of 30. It omits those in which member has no entry.
func (v View) History(ctx context.Context, member string, periods int) ([]laurel.Standing, error) {
	query := v.buildRankingQuery()
	setNonZero(query, "periods", periods)
	response, err := getJSON[struct{ History []laurel.Standing }](ctx, v.client, buildMemberPath(v.boardPath, member)+"/history", query)
	return response.History, err
}

// League returns the league group of member in the view's period, or laurel.ErrMemberNotFound.
func (v View) League(ctx context.Context, member string) (laurel.GroupPage, error) {
	return getJSON[laurel.GroupPage](ctx, v.client, buildMemberPath(v.boardPath, member)+"/league", v.buildEntriesQuery())
}

// Remove removes member from every open ranking of the board. A missing member is not an error.
func (b *Board) Remove(ctx context.Context, member string) error {
	return b.removeMember(ctx, member, nil)
}

// Remove removes member from this ranking only, whether it is open or closed. A missing member is not an error.
func (v View) Remove(ctx context.Context, member string) error {
	return v.removeMember(ctx, member, v.buildExplicitRankingQuery())
}

func (v View) removeMember(ctx context.Context, member string, query url.Values) error {
	return v.client.executeCall(ctx, &apiCall{method: http.MethodDelete, path: buildMemberPath(v.boardPath, member), query: query})
}

// SetData replaces the data of member's entries in every open ranking of the board, without changing any
// rank. A nil data removes the data.
func (b *Board) SetData(ctx context.Context, member string, data json.RawMessage) error {
	return b.setData(ctx, member, data, nil)
}

// SetData is like [Board.SetData], but applies to this ranking only, whether it is open or closed.
func (v View) SetData(ctx context.Context, member string, data json.RawMessage) error {
	return v.setData(ctx, member, data, v.buildExplicitRankingQuery())
}

func (v View) setData(ctx context.Context, member string, data json.RawMessage, query url.Values) error {
	if len(data) == 0 {
		data = nil // encoded as null
	}
	body := map[string]json.RawMessage{"data": data}
	return v.client.executeCall(ctx, &apiCall{method: http.MethodPatch, path: buildMemberPath(v.boardPath, member), query: query, body: body})
}

// Erase removes member from every board, archive, backup and queue, and deletes their profile and any ban.
func (c *Client) Erase(ctx context.Context, member string) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodDelete, path: buildMemberPath("/v1", member)})
}
