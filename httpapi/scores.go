package httpapi

import (
	"context"
	"net/http"
	"strconv"

	"github.com/laurel/laurel"
)

const (
	// maxIdempotencyKeyBytes leaves space in a retry token for the index of a batch item.
	maxIdempotencyKeyBytes = 200
	// maxPlayerBatchItems bounds the work that one request with a player token can cause.
	maxPlayerBatchItems = 100
)

type submitRequest struct {
	laurel.Submission
	WithPreviousRank bool `json:"previous_rank,omitzero"`
}

// batchRequest, multiBoardBatchRequest and batchResults only define schemas. The handlers decode and encode
// these bodies item by item.
type (
	batchRequest struct {
		Scores []laurel.Submission `json:"scores"`
	}
	multiBoardBatchRequest struct {
		Scores []laurel.BoardSubmission `json:"scores"`
	}
	batchResults struct {
		Results []batchItemResult `json:"results"`
	}
)

type batchItemResult struct {
	Status laurel.Status `json:"status"`
	Code   laurel.Code   `json:"code,omitempty"`
	Field  string        `json:"field,omitempty"`
	Detail string        `json:"detail,omitempty"`
}

var (
	paramPreviousRank    = &parameter{name: "previous_rank", kind: kindBoolean, description: "Also returns the member's rank before the submission."}
	headerIdempotencyKey = &parameter{
		name: "Idempotency-Key", kind: kindHeader,
		description: "Makes it safe to retry the same request within ten minutes. Generate a new value, such as a UUID, for each distinct request.",
	}
)

func newScoreRoutes() []*route {
	items := []laurel.Submission{{Member: "ada", Score: laurel.Int(120)}, {Member: "kit"}}
	results := batchResults{[]batchItemResult{
		{Status: laurel.Applied},
		{Status: laurel.Refused, Code: laurel.ErrInvalid.Code, Field: "score", Detail: "score: is missing; specify a number"},
	}}
	return []*route{{
		method: http.MethodPost, path: boardPath + "/scores", handler: (*requestContext).handleSubmit,
		role: roleWrite, access: accessPlayers,
		operationID: "submit", tag: tagScores, summary: "Submit a score",
		description:    "Applies the submission atomically to all its open rankings, and responds once the write is durable.",
		params:         []*parameter{paramPreviousRank, headerIdempotencyKey},
		requestExample: submitRequest{Submission: laurel.Submission{Member: "ada", Score: laurel.Int(120), ID: "match-81", Data: exampleData}},
		responseExample: laurel.Result{
			Status: laurel.Applied, Entry: exampleEntry, Previous: &laurel.Previous{Score: laurel.Int(30)},
			Rankings: []laurel.RankingResult{
				{Period: "2026-W10", Score: laurel.Int(150), Changed: true}, {Period: "all", Score: laurel.Int(4200), Changed: true},
			},
		},
		errors: []*laurel.Error{laurel.ErrOverflow, laurel.ErrTimeInFuture, laurel.ErrPeriodClosed, laurel.ErrIDReused, laurel.ErrGuard, laurel.ErrBanned},
	}, {
		method: http.MethodPost, path: boardPath + "/scores/batch", handler: (*requestContext).handleSubmitBatch,
		role: roleWrite, access: accessPlayers, isBulk: true,
		operationID: "submitBatch", tag: tagScores, summary: "Submit a batch",
		description:     "Applies up to 10,000 submissions in order. Each succeeds or fails independently, and its result is at the same index.",
		params:          []*parameter{headerIdempotencyKey},
		requestExample:  batchRequest{items},
		responseExample: results,
	}, {
		method: http.MethodPost, path: "/v1/scores", handler: (*requestContext).handleSubmitToBoards,
		role: roleWrite, access: accessPlayers, allowsScopedKey: true, isBulk: true,
		operationID: "submitToBoards", tag: tagScores, summary: "Submit to multiple boards",
		description:     "A batch in which each submission specifies its board.",
		params:          []*parameter{headerIdempotencyKey},
		requestExample:  multiBoardBatchRequest{[]laurel.BoardSubmission{{Board: "points", Submission: items[0]}, {Board: "coins", Submission: items[1]}}},
		responseExample: results,
	}}
}

// parseIdempotencyKey returns the validated Idempotency-Key header, or "" if it is absent.
func (c *requestContext) parseIdempotencyKey() (string, error) {
	values := c.request.Header[headerIdempotencyKey.name]
	if len(values) == 0 {
		return "", nil
	}
	if len(values) > 1 || len(values[0]) > maxIdempotencyKeyBytes || !isVisibleASCII(values[0]) {
		return "", laurel.ErrInvalid.FieldErrorf(headerIdempotencyKey.name, "specify it once, as 1-%d characters of printable ASCII without spaces", maxIdempotencyKeyBytes)
	}
	return values[0], nil
}

func (c *requestContext) handleSubmit() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	var request submitRequest
	if err := c.readJSON(&request); err != nil {
		return err
	}
	if request.RetryToken, err = c.parseIdempotencyKey(); err != nil {
		return err
	}
	if err := c.authorizeSubmission(board.Name(), &request.Submission); err != nil {
		return err
	}
	request.PreviousRank = request.WithPreviousRank || c.paramValue(paramPreviousRank).boolean
	result, err := board.Submit(c.ctx, request.Submission)
	if err != nil {
		return err
	}
	if c.isPlayer() {
		result.Review = "" // the review id would reveal which submissions a guard flags
	}
	return c.sendEncoded(appendResult(c.responseBuffer, &result))
}

func (c *requestContext) handleSubmitBatch() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return serveBatch(c, board.SubmitBatch, func(item *laurel.Submission) (string, *laurel.Submission) { return board.Name(), item })
}

func (c *requestContext) handleSubmitToBoards() error {
	return serveBatch(c, c.db.SubmitBatch, func(item *laurel.BoardSubmission) (string, *laurel.Submission) { return item.Board, &item.Submission })
}

// serveBatch passes the items that are valid and authorized to submitBatch, and responds with one result per
// request item, at the same index. unpackItem returns an item's board name and submission.
func serveBatch[T any](
	c *requestContext,
	submitBatch func(context.Context, []T) ([]laurel.Outcome, error),
	unpackItem func(*T) (string, *laurel.Submission),
) error {
	idempotencyKey, err := c.parseIdempotencyKey()
	if err != nil {
		return err
	}
	maxItems := laurel.MaxBatch
	if c.isPlayer() {
		maxItems = maxPlayerBatchItems
	}
	var acceptedItems []T
	var itemErrors []error // one per request item; nil for those in acceptedItems
	err = c.readJSONArray("scores", maxItems, func(data []byte) error {
		acceptedItems = append(acceptedItems, *new(T))
		item := &acceptedItems[len(acceptedItems)-1]
		err := c.decodeArrayItem(data, "scores", item)
		board, submission := unpackItem(item)
		if err == nil {
			err = c.authorizeSubmission(board, submission)
		}
		if err != nil {
			acceptedItems = acceptedItems[:len(acceptedItems)-1]
		} else if idempotencyKey != "" {
			// An idempotency key contains no space, so this cannot collide with the token of a single submission.
			submission.RetryToken = idempotencyKey + " " + strconv.Itoa(len(itemErrors))
		}
		itemErrors = append(itemErrors, err)
		return nil
	})
	if err != nil {
		return err
	}
	if err := c.chargeBatchItems(len(itemErrors)); err != nil {
		return err
	}
	outcomes, err := submitBatch(c.ctx, acceptedItems)
	if err != nil {
		return err
	}
	body := appendArray(append(c.responseBuffer, `{"results":`...), itemErrors, func(dst []byte, itemErr *error) []byte {
		outcome := laurel.Outcome{Status: laurel.Refused, Err: *itemErr}
		if *itemErr == nil {
			outcome, outcomes = outcomes[0], outcomes[1:]
		}
		return c.appendOutcome(dst, outcome)
	})
	return c.sendEncoded(append(body, '}'))
}

// appendOutcome appends outcome as a batchItemResult.
func (c *requestContext) appendOutcome(dst []byte, outcome laurel.Outcome) []byte {
	if outcome.Err == nil {
		return append(appendString(append(dst, `{"status":`...), string(outcome.Status)), '}')
	}
	apiErr := c.toAPIError(outcome.Err)
	return appendMarshaled(dst, batchItemResult{Status: outcome.Status, Code: apiErr.Code, Field: apiErr.Field, Detail: apiErr.Error()})
}
