package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/transfer/importing"
)

// Import loads file into the board, as transfer.Import does, subject to the server's size limit. It makes one
// attempt, with no timeout other than the context's. After laurel.ErrOutcomeUnknown, import the same file
// again without options.Again: each row is still applied only once.
func (b *Board) Import(ctx context.Context, file io.Reader, options importing.Options) (report importing.Report, err error) {
	query, err := options.Query()
	if err != nil {
		return report, err
	}
	tracedCtx, trace := traceConnection(ctx)
	body := &uploadReader{file: file}
	request, err := b.client.newRequest(tracedCtx, http.MethodPost, b.boardPath+"/import", query, body)
	if err != nil {
		return report, err
	}
	call := apiCall{decodeResponse: func(data []byte) error { return decodeJSON(data, &report) }}
	if options.DryRun {
		call.kind = readCall
	}
	response, err := b.client.httpClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		if err = call.handleResponse(response); err == nil {
			return report, nil
		}
	} else if readErr := body.readErr.Load(); readErr != nil {
		return report, *readErr
	} else {
		// The server writes nothing until it has received the whole file.
		call.maybeApplied, err = trace.connected.Load() && body.reachedEOF.Load(), wrapTransportError(err)
	}
	isServerError := response != nil && isProblemResponse(response)
	if err = call.toFinalError(ctx, err); call.maybeApplied && errors.Is(err, laurel.ErrOutcomeUnknown) && !isServerError {
		err = fmt.Errorf("%w; run the import again to finish it", err)
	}
	return report, err
}

// uploadReader records whether reading file ended with EOF or with an error. The fields are atomic because the
// HTTP transport reads the request body in its own goroutine.
type uploadReader struct {
	file       io.Reader
	reachedEOF atomic.Bool
	readErr    atomic.Pointer[error]
}

func (u *uploadReader) Read(p []byte) (int, error) {
	n, err := u.file.Read(p)
	if errors.Is(err, io.EOF) {
		u.reachedEOF.Store(true)
	} else if err != nil {
		u.readErr.Store(&err)
	}
	return n, err
}
