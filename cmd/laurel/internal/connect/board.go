package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/suggest"
)

// Ranking is a view of one ranking, with its board and that board's spec.
type Ranking struct {
	client.View
	Board *client.Board
	Spec  laurel.Spec
}

// WithClientForBoard is WithClient for an operation on an existing board. If the board does not exist, the
// error suggests similar names or, if there are none, the command that creates it.
func (c *Connector) WithClientForBoard(ctx context.Context, name string, fn func(*client.Client) error) error {
	return ExplainMissingBoard(name, c.WithClient(ctx, func(api *client.Client) error {
		err := fn(api)
		if errors.Is(err, laurel.ErrBoardNotFound) {
			if suggestion := SuggestBoard(ctx, api, name); suggestion != "" {
				return fmt.Errorf("there is no board %q%s", name, suggestion)
			}
		}
		return err
	}))
}

// WithBoard is like WithClientForBoard, but passes the board and its spec to fn.
func (c *Connector) WithBoard(ctx context.Context, name string, fn func(*client.Board, laurel.Spec) error) error {
	return c.WithClientForBoard(ctx, name, func(api *client.Client) error {
		board := api.Board(name)
		info, err := board.Info(ctx)
		if err != nil {
			return err
		}
		return fn(board, info.Spec)
	})
}

// WithRanking is like WithBoard, but passes fn the ranking that selector specifies.
func (c *Connector) WithRanking(ctx context.Context, name string, selector *flags.Ranking, fn func(Ranking) error) error {
	return c.WithBoard(ctx, name, func(board *client.Board, spec laurel.Spec) error {
		view, err := selector.SelectView(board, spec)
		if err != nil {
			return err
		}
		return fn(Ranking{View: view, Board: board, Spec: spec})
	})
}

// SuggestBoard returns a message suffix with the board names that resemble name, or "" if there are none.
func SuggestBoard(ctx context.Context, api *client.Client, name string) string {
	boards, _ := api.Boards(ctx) // on error there is no suggestion
	names := make([]string, len(boards))
	for i, board := range boards {
		names[i] = board.Name
	}
	return suggest.FormatSuffix("", suggest.FindSimilar(name, names))
}

// ExplainMissingBoard adds the command that creates board to an error about a missing board or data directory.
// It returns any other error unchanged.
func ExplainMissingBoard(board string, err error) error {
	switch {
	case errors.Is(err, laurel.ErrBoardNotFound):
		return fmt.Errorf("there is no board %q; create it with: laurel board create %s", board, board)
	case errors.Is(err, ErrNoDataDirectory):
		return fmt.Errorf("%w; use another --store, or create it and the board with: laurel board create %s", err, board)
	}
	return err
}
