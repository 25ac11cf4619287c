package connect

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"iter"
	"net/http"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
)

// A command sends its --source to the server that has locked its data directory as base64-encoded JSON in
// sourceHeader. The source applies to that request only. The server accepts the header only with the local
// endpoint's key, which only the directory's owner can read.
const (
	sourceHeader = "Laurel-Source"
	// maxSourceHeaderBytes leaves space for the other headers within the server's 64 KiB limit.
	maxSourceHeaderBytes = 56 << 10
)

// sourceTransport adds sourceHeader to every request.
type sourceTransport struct {
	http.Transport
	source string
}

// NewSourceClient returns an HTTP client that sends source with every request.
func NewSourceClient(source *flags.Source) (*http.Client, error) {
	encoded, err := json.Marshal(source, jsonv1.DefaultOptionsV1())
	header := base64.StdEncoding.EncodeToString(encoded)
	if len(header) > maxSourceHeaderBytes {
		return nil, errors.New("the query exceeds 40 KiB, the limit for sending it to the server that has the data directory open; put it in a view, or pass it to laurel serve")
	}
	return &http.Client{Transport: &sourceTransport{source: header}}, err
}

func (t *sourceTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(sourceHeader, t.source)
	return t.Transport.RoundTrip(r)
}

type sourceContextKey struct{}

// withRequestSource opens the source in sourceHeader, if any, and stores it in the request's context. It rejects
// the header unless the request is authorized with ownerKey.
func withRequestSource(next http.Handler, ownerKey string) http.Handler {
	ownerAuthorization := []byte("Bearer " + ownerKey)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := r.Header[sourceHeader]
		if header == nil {
			next.ServeHTTP(w, r)
			return
		}
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), ownerAuthorization) != 1 {
			http.Error(w, "only the owner of the data directory can set the source", http.StatusForbidden)
			return
		}
		source, err := openHeaderSource(header[0])
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		defer source.Close()
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), sourceContextKey{}, source)))
	})
}

func openHeaderSource(header string) (*archive.Source, error) {
	var source flags.Source
	encoded, err := base64.StdEncoding.DecodeString(header)
	if err = errors.Join(err, json.Unmarshal(encoded, &source)); err != nil {
		return nil, err
	}
	return source.Open()
}

// requestSource is a laurel.Source that reads from the source in the request's context or, without one, from
// fallback. fallback is the server's own source, and may be nil.
type requestSource struct{ fallback laurel.Source }

func (s requestSource) selectSource(ctx context.Context) (laurel.Source, error) {
	if source, ok := ctx.Value(sourceContextKey{}).(laurel.Source); ok {
		return source, nil
	} else if s.fallback == nil {
		return nil, laurel.ErrInvalid.FieldErrorf("source", "none is configured; pass --source and --query")
	}
	return s.fallback, nil
}

func (s requestSource) Boards(ctx context.Context) ([]string, error) {
	source, err := s.selectSource(ctx)
	if err != nil {
		return nil, err
	}
	return source.Boards(ctx)
}

func (s requestSource) Rows(ctx context.Context, q laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	source, err := s.selectSource(ctx)
	if err != nil {
		return func(yield func([]laurel.SourceRow, error) bool) { yield(nil, err) }
	}
	return source.Rows(ctx, q)
}

func (s requestSource) Member(ctx context.Context, q laurel.SourceQuery, member string) ([]laurel.SourceRow, error) {
	source, err := s.selectSource(ctx)
	if err != nil {
		return nil, err
	}
	return source.Member(ctx, q, member)
}
