package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/laurel/laurel"
)

// orderingKey identifies the submissions whose relative order must be preserved.
type orderingKey struct{ board, member string }

// batchCall accumulates the outcomes of a batch over its attempts. Every attempt sends the whole batch,
// because the server deduplicates an item by the idempotency key and the item's index.
type batchCall struct {
	apiCall
	outcomes []laurel.Outcome
	// sentItems are the items in the request body, which excludes those that could not be encoded.
	sentItems []batchItem
	// hasResults is set once any attempt has returned per-item results.
	hasResults bool
}

type batchItem struct {
	key     orderingKey
	outcome *laurel.Outcome
}

// retryableItemError requests another attempt of a batch whose response arrived intact, but reported a
// transient error for an item.
type retryableItemError struct{ error }

// executeBatch posts the itemCount submissions that getItem returns to path.
func (c *Client) executeBatch(ctx context.Context, path string, itemCount int, getItem func(i int) (any, orderingKey)) ([]laurel.Outcome, error) {
	if itemCount > laurel.MaxBatch {
		return nil, laurel.ErrTooLarge.FieldErrorf("scores", "has %d items; send at most %d in a batch", itemCount, laurel.MaxBatch)
	}
	b := batchCall{outcomes: make([]laurel.Outcome, itemCount), sentItems: make([]batchItem, 0, itemCount)}
	body := []byte(`{"scores":[`)
	for i := range itemCount {
		submission, key := getItem(i)
		data, err := encodeJSON(submission)
		if b.outcomes[i] = (laurel.Outcome{Status: laurel.Refused, Err: err}); err != nil {
			continue
		}
		if len(b.sentItems) > 0 {
			body = append(body, ',')
		}
		body, b.sentItems = append(body, data...), append(b.sentItems, batchItem{key, &b.outcomes[i]})
	}
	b.apiCall = apiCall{
		kind: submitCall, method: http.MethodPost, path: path, idempotencyKey: rand.Text(),
		encodedBody: append(body, "]}"...), decodeResponse: b.mergeResults,
	}
	err := c.executeCall(ctx, &b.apiCall)
	if !b.hasResults {
		return nil, err
	}
	for _, item := range b.sentItems {
		if b.maybeApplied && item.outcome.Err != nil && isTransient(item.outcome.Err) {
			item.outcome.Err = toOutcomeUnknown(item.outcome.Err)
		}
	}
	return b.outcomes, nil
}

// mergeResults merges the response to one attempt into the outcomes. It returns a retryableItemError if the
// batch should be sent again.
func (b *batchCall) mergeResults(data []byte) error {
	var response struct {
		Results []struct {
			Status laurel.Status
			problemDetails
		}
	}
	if err := decodeJSON(data, &response); err != nil {
		return err
	}
	if len(response.Results) != len(b.sentItems) {
		return wrapDecodeError(fmt.Errorf("%d results for %d submissions", len(response.Results), len(b.sentItems)))
	}
	b.hasResults = true
	for i, result := range response.Results {
		switch outcome := b.sentItems[i].outcome; {
		case outcome.Status != laurel.Refused: // keep the first successful result
		case result.Status != laurel.Refused:
			*outcome = laurel.Outcome{Status: result.Status}
		case !errors.Is(outcome.Err, laurel.ErrOutcomeUnknown):
			outcome.Err = result.toError()
		}
	}
	return b.findRetryableError()
}

// findRetryableError returns a retryableItemError if an item has a transient error and a retry would preserve
// the order of each member's submissions. Otherwise it returns nil.
func (b *batchCall) findRetryableError() (err error) {
	pendingKeys := map[orderingKey]bool{}
	for _, item := range b.sentItems {
		if isTransient(item.outcome.Err) {
			pendingKeys[item.key], err = true, item.outcome.Err
		} else if item.outcome.Err == nil && pendingKeys[item.key] {
			return nil // a retry would apply the earlier submission after this one
		}
	}
	if err != nil {
		return &retryableItemError{err}
	}
	return nil
}
