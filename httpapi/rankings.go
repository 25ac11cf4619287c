package httpapi

import (
	"net/http"

	"github.com/laurel/laurel"
)

var (
	paramScore         = &parameter{name: "score", kind: kindNumber, preservesPlus: true, required: true, description: "The score to rank."}
	paramBuckets       = &parameter{name: "buckets", kind: kindInteger, min: 1, max: 200, description: "The maximum number of histogram buckets. Defaults to 20."}
	paramPeriodFilter  = &parameter{name: "period", preservesPlus: true, description: "Lists only the rankings of the period with this id."}
	paramRankingsLimit = &parameter{name: "limit", kind: kindInteger, min: 1, max: laurel.MaxLimit, description: "The maximum number of rankings to return. Defaults to 1,000."}
)

func newRankingRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: boardPath + "/rank", handler: (*requestContext).handleGetRank,
		role: roleRead, access: accessPublic,
		operationID: "getRank", tag: tagRankings, summary: "Rank a score",
		description:     "Returns the rank that a new member with this score would have now. Nothing is written.",
		params:          withRankingParams(paramScore),
		responseExample: laurel.ProjectedRank{Rank: 2, Total: 2},
		errors:          []*laurel.Error{laurel.ErrOverflow},
	}, {
		method: http.MethodGet, path: boardPath + "/stats", handler: (*requestContext).handleGetStats,
		role: roleRead, access: accessPlayers,
		operationID: "getStats", tag: tagRankings, summary: "Get score statistics",
		description: "Returns the entry count, percentiles and histogram of a ranking.",
		params:      withRankingParams(paramBuckets),
		responseExample: laurel.Stats{
			Period: examplePeriod, Count: 2, Min: laurel.Int(90), Max: laurel.Int(150),
			Percentiles: []laurel.Percentile{{Percent: 50, Score: laurel.Int(90)}},
			Histogram:   []laurel.Bucket{{Min: laurel.Int(90), Max: laurel.Int(150), Count: 2}},
		},
	}, {
		method: http.MethodGet, path: boardPath + "/rankings", handler: (*requestContext).handleListRankings,
		role: roleRead, access: accessPlayers,
		operationID: "listRankings", tag: tagRankings, summary: "List rankings",
		description:     "Returns the periods and scopes that have entries.",
		params:          []*parameter{paramPeriodFilter, paramRankingsLimit, paramCursor},
		responseExample: laurel.RankingList{Rankings: []laurel.Ranking{{Period: examplePeriod, Scope: "jp", Total: 2}}},
	}}
}

func (c *requestContext) handleGetRank() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	return c.sendResult(view.RankOf(c.ctx, c.paramValue(paramScore).number))
}

func (c *requestContext) handleGetStats() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	return c.sendResult(view.Stats(c.ctx, c.paramValue(paramBuckets).integer))
}

func (c *requestContext) handleListRankings() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	return c.sendResult(board.Rankings(c.ctx, laurel.RankingsQuery{
		Period: c.paramValue(paramPeriodFilter).text, Limit: c.paramValue(paramRankingsLimit).integer, Cursor: c.paramValue(paramCursor).text,
	}))
}
