package httpapi

import (
	"net/http"

	"github.com/laurel/laurel"
)

func newLeagueRoutes() []*route {
	leader := exampleEntry
	leader.Zone = laurel.Promote
	return []*route{{
		method: http.MethodGet, path: memberPath + "/league", handler: (*requestContext).handleGetLeague,
		role: roleRead, access: accessPlayers,
		operationID: "getLeague", tag: tagCompetitions, summary: "Get a member's league group",
		description: "Returns the member's entire group, with ranks and a total that are relative to the group. " +
			"Each entry's zone states whether its current rank leads to promotion, demotion or neither.",
		params:          []*parameter{paramPeriod, paramAt, paramAgo, paramProfiles},
		responseExample: laurel.GroupPage{Division: "bronze", Group: 1, Page: laurel.Page{Period: examplePeriod, Total: 1, Entries: []laurel.Entry{leader}, Me: &leader}},
		errors:          []*laurel.Error{laurel.ErrMemberNotFound},
	}}
}

func (c *requestContext) handleGetLeague() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	return c.sendResult(view.League(c.ctx, c.memberID()))
}
