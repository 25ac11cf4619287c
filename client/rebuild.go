package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/laurel/laurel"
)

// Rebuild reconciles rankings with the server's source, as [laurel.View.Rebuild] does. options.Source must be
// nil. Canceling ctx stops the rebuild.
func (v View) Rebuild(ctx context.Context, options laurel.RebuildOptions) (laurel.RebuildReport, error) {
	return executeRebuildCall[laurel.RebuildReport](ctx, v.client, &apiCall{path: v.boardPath + "/rebuild", query: v.buildRankingQuery()}, options)
}

// Verify reports what Rebuild would change, without writing.
func (v View) Verify(ctx context.Context, options laurel.RebuildOptions) (laurel.RebuildReport, error) {
	options.Force = false
	call := &apiCall{kind: readCall, path: v.boardPath + "/verify", query: v.buildRankingQuery()}
	return executeRebuildCall[laurel.RebuildReport](ctx, v.client, call, options)
}

// RebuildAll rebuilds each board that the server's source lists. A board that fails does not stop the others:
// its report records the error, and RebuildAll returns an error together with the reports.
func (c *Client) RebuildAll(ctx context.Context, options laurel.RebuildOptions) ([]laurel.RebuildReport, error) {
	call := &apiCall{path: "/v1/rebuild", query: url.Values{}}
	if options.Spec != nil {
		var err error
		if call.encodedBody, err = encodeJSON(options.Spec); err != nil {
			return nil, err
		}
	}
	response, err := executeRebuildCall[struct{ Reports []laurel.RebuildReport }](ctx, c, call, options)
	return response.Reports, err
}

// executeRebuildCall adds options to the query of call, and executes it.
func executeRebuildCall[T any](ctx context.Context, c *Client, call *apiCall, options laurel.RebuildOptions) (report T, err error) {
	if options.Source != nil {
		return report, rejectLocalOption("Source")
	}
	setNonZero(call.query, "force", options.Force)
	setNonZero(call.query, "prune", options.Prune)
	setNonZero(call.query, "backup", options.Backup)
	setNonZero(call.query, "workers", options.Workers)
	setNonZero(call.query, "page_size", options.PageSize)
	return executeLongCall[T](ctx, c, call, options.Progress)
}

// Refresh reconciles the entries of member with the server's source.
func (v View) Refresh(ctx context.Context, member string) error {
	path := buildMemberPath(v.boardPath, member) + "/refresh"
	return v.client.executeCall(ctx, &apiCall{method: http.MethodPost, path: path, query: v.buildRankingQuery()})
}
