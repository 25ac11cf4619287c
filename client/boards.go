package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// Board accepts submits. Its embedded View reads the overall ranking of the board's first period kind.
type Board struct {
	View
	name string
}

// Board returns a handle to the named board without contacting the server. If the board does not exist, the
// handle's methods return laurel.ErrBoardNotFound.
func (c *Client) Board(name string) *Board {
	return &Board{View: View{client: c, boardPath: "/v1/boards/" + url.PathEscape(name)}, name: name}
}

// Name returns the board's name.
func (b *Board) Name() string { return b.name }

// Info returns the board's name and its current spec.
func (b *Board) Info(ctx context.Context) (laurel.BoardInfo, error) {
	call := apiCall{kind: readCall, method: http.MethodGet, path: b.boardPath}
	info, err := requestJSON[laurel.BoardInfo](ctx, b.client, &call)
	info.ETag = call.etag
	return info, err
}

// Boards lists the boards, sorted by name.
func (c *Client) Boards(ctx context.Context) ([]laurel.BoardInfo, error) {
	response, err := getJSON[struct{ Boards []laurel.BoardInfo }](ctx, c, "/v1/boards", nil)
	return response.Boards, err
}

// PutBoard creates a board or replaces its spec, and reports whether it created the board.
func (c *Client) PutBoard(ctx context.Context, name string, spec laurel.Spec) (board *Board, created bool, err error) {
	return c.PutBoardWith(ctx, name, spec, laurel.PutOptions{})
}

// PutBoardWith is PutBoard with options.
func (c *Client) PutBoardWith(ctx context.Context, name string, spec laurel.Spec, options laurel.PutOptions) (board *Board, created bool, err error) {
	query := url.Values{}
	setNonZero(query, "force", options.Force)
	return c.putBoard(ctx, name, spec, query, options.IfMatch)
}

// EnsureBoard returns a board, creating it if it does not exist. It never modifies an existing board: if that
// has a different spec, the error is laurel.ErrSpecConflict.
func (c *Client) EnsureBoard(ctx context.Context, name string, spec laurel.Spec) (*Board, error) {
	board, _, err := c.putBoard(ctx, name, spec, url.Values{"ensure": {"true"}}, "")
	return board, err
}

func (c *Client) putBoard(ctx context.Context, name string, spec laurel.Spec, query url.Values, ifMatch string) (*Board, bool, error) {
	board := c.Board(name)
	call := apiCall{method: http.MethodPut, path: board.boardPath, query: query, ifMatch: ifMatch, body: spec}
	if err := c.executeCall(ctx, &call); err != nil {
		return nil, false, err
	}
	return board, call.statusCode == http.StatusCreated, nil
}

// DeleteBoard deletes a board and all its entries.
func (c *Client) DeleteBoard(ctx context.Context, name string) error {
	return c.executeCall(ctx, &apiCall{method: http.MethodDelete, path: c.Board(name).boardPath})
}

// Copy creates a new board from this one on the same server, as [laurel.Board.Copy] does. options.To must
// be nil.
func (b *Board) Copy(ctx context.Context, options laurel.CopyOptions) (report laurel.CopyReport, err error) {
	if options.To != nil {
		return report, rejectLocalOption("To")
	} else if options.Move {
		return report, rejectLocalOption("Move")
	}
	body, err := encodeJSON(struct {
		Name string       `json:"name,omitempty"`
		Spec *laurel.Spec `json:"spec,omitempty"`
	}{options.Name, options.Spec})
	if err != nil {
		return report, err
	}
	query := url.Values{}
	setNonZero(query, "force", options.Force)
	return executeLongCall[laurel.CopyReport](ctx, b.client, &apiCall{path: b.boardPath + "/copy", query: query, encodedBody: body}, options.Progress)
}
