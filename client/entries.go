package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/laurel/laurel"
)

// Top returns the first n entries.
func (v View) Top(ctx context.Context, n int) (laurel.Page, error) {
	return v.Page(ctx, laurel.PageQuery{Limit: n})
}

// Around returns n entries centered on member, or laurel.ErrMemberNotFound.
func (v View) Around(ctx context.Context, member string, n int) (laurel.Page, error) {
	query := v.buildEntriesQuery()
	query.Set("around", member) // sent even if empty, so that the server rejects it
	setNonZero(query, "limit", n)
	return getJSON[laurel.Page](ctx, v.client, v.boardPath+"/entries", query)
}

// Page returns the entries that q selects.
func (v View) Page(ctx context.Context, q laurel.PageQuery) (laurel.Page, error) {
	return getJSON[laurel.Page](ctx, v.client, v.boardPath+"/entries", v.buildPageQuery(q))
}

// Among returns the entries of members, such as a player's friends, in rank order and without duplicates. It
// omits members that have no entry.
func (v View) Among(ctx context.Context, members []string) ([]laurel.Friend, error) {
	response, err := requestJSON[struct{ Entries []laurel.Friend }](ctx, v.client, &apiCall{
		kind: readCall, method: http.MethodPost, path: v.boardPath + "/entries/among", query: v.buildEntriesQuery(),
		body: map[string][]string{"members": members},
	})
	return response.Entries, err
}

// All iterates over every entry in rank order. Each member is yielded once, even while scores change. The entries
// arrive as one stream, which the server ends with an error if the loop stalls for two minutes. The iteration ends
// after it yields an error.
func (v View) All(ctx context.Context) iter.Seq2[laurel.Entry, error] {
	return func(yield func(laurel.Entry, error) bool) {
		body, err := v.client.openStream(ctx, v.boardPath+"/entries/all", v.buildEntriesQuery())
		if err != nil {
			yield(laurel.Entry{}, err)
			return
		}
		defer body.Close()
		for reader := bufio.NewReader(body); ; {
			var entry laurel.Entry
			line, err := reader.ReadBytes('\n')
			switch {
			case ctx.Err() != nil:
				err = ctx.Err()
			case errors.Is(err, io.EOF) && len(line) == 0:
				return
			case err != nil:
				err = wrapTransportError(err)
			default:
				err = decodeJSON(line, &entry)
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}
