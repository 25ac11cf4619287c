package httpapi

import (
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/testutil/scenario"
)

func TestIdempotencyKey_DeduplicatesRetries(t *testing.T) {
	const header, item = "Idempotency-Key", `{"member":"a","score":10}`
	singleSubmit := scenario.Submit("a", "1").WithHeader(header, "k")
	batchSubmit := scenario.SubmitBatch(item, "7", item).WithHeader(header, "k")
	runSteps(t,
		scenario.PutSpec(`{"op":"add"}`),
		singleSubmit.ExpectJSON(`{"status":"applied"}`), singleSubmit.ExpectJSON(`{"status":"duplicate"}`),
		batchSubmit.ExpectJSON(`{"results":[{"status":"applied"},{"code":"invalid"},{"status":"applied"}]}`),
		scenario.SubmitBatch(item, item, item).WithHeader(header, "k").ExpectJSON(`{"results":[{"status":"duplicate"},{"status":"applied"},{"status":"duplicate"}]}`),
		scenario.Submit("a", "2").WithHeader(header, "k").ExpectError(409, "id_reused"),
		scenario.Submit("a", "1").WithHeader(header, "").ExpectInvalidField(header),
		scenario.Submit("a", "1").WithHeader(header, strings.Repeat("k", 201)).ExpectInvalidField(header),
		scenario.Get("/entries").ExpectEntries("1 a 31"),
	)
}

func TestSubmit_ReturnsPreviousRankOnRequest(t *testing.T) {
	runSteps(t,
		scenario.PutSpec(`{}`),
		scenario.SubmitTenMembers(),
		scenario.Submit("p9", "25").ExpectJSON(`{"previous":{"score":20,"rank":null}}`),
		scenario.Submit("p9", "95", `"previous_rank":true`).ExpectJSON(`{"previous":{"rank":9},"entry":{"rank":2}}`),
		scenario.Post("/scores?previous_rank=true", `{"member":"p9","score":200}`).ExpectJSON(`{"previous":{"rank":2}}`),
	)
}

func TestSubmitToBoards_ReportsEachItemSeparately(t *testing.T) {
	runSteps(t,
		scenario.PutSpec(`{}`),
		scenario.Post("/v1/scores", `{"scores":[{"board":"missing","member":"a","score":1},{"board":7},{"board":"$board","member":"a","score":1}]}`).
			ExpectJSON(`{"results":[{"code":"board_not_found"},{"field":"board"},{"status":"applied"}]}`),
	)
}
