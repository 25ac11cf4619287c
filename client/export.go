package client

import (
	"context"
	"io"
	"net/url"
)

// Export writes every ranking of the board to w. format is csv, jsonl or xlsx. After an error, the output is
// incomplete.
func (b *Board) Export(ctx context.Context, w io.Writer, format string) error {
	return b.downloadExport(ctx, w, format, url.Values{})
}

// Export is like [Board.Export], but writes this ranking only.
func (v View) Export(ctx context.Context, w io.Writer, format string) error {
	return v.downloadExport(ctx, w, format, v.buildExplicitRankingQuery())
}

func (v View) downloadExport(ctx context.Context, w io.Writer, format string, query url.Values) error {
	setNonZero(query, "format", format)
	return v.client.downloadFile(ctx, w, "export", v.boardPath+"/export", query)
}
