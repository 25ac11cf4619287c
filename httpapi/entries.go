package httpapi

import (
	"net/http"
	"slices"
	"time"

	"github.com/laurel/laurel"
)

// fixedEntryBytes is about the size of an encoded entry without its member, data and profile.
const fixedEntryBytes = 160

type memberList struct {
	Members []string `json:"members"`
}

type friendList struct {
	Entries []laurel.Friend `json:"entries"`
}

var (
	paramLimit   = &parameter{name: "limit", kind: kindInteger, min: 1, max: laurel.MaxLimit, description: "The maximum number of entries to return. Defaults to 100."}
	paramOffset  = &parameter{name: "offset", kind: kindInteger, description: "The number of entries to skip."}
	paramAround  = &parameter{name: "around", description: "Centers the page on this member. Near either end of the ranking, the page shifts and keeps its size."}
	paramReverse = &parameter{name: "reverse", kind: kindBoolean, description: "Starts from the last rank. The ranks themselves are unchanged."}
	paramMin     = &parameter{name: "min", kind: kindNumber, preservesPlus: true, description: "The minimum score to return, inclusive."}
	paramMax     = &parameter{name: "max", kind: kindNumber, preservesPlus: true, description: "The maximum score to return, inclusive."}
	paramMe      = &parameter{name: "me", description: "Also returns this member's entry, in the field me."}
)

// pageParams select a ranking and one page of it.
var pageParams = withRankingParams(paramLimit, paramOffset, paramCursor, paramAround, paramReverse, paramMin, paramMax, paramMe, paramProfiles)

func newEntryRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: boardPath + "/entries", handler: (*requestContext).handleGetEntries,
		role: roleRead, access: accessPublic,
		operationID: "getEntries", tag: tagRankings, summary: "Get a page of entries",
		description: "Returns the top of a ranking, or the page that one of offset, cursor and around selects. A ranking that has never been written is empty.",
		params:      pageParams,
		responseExample: laurel.Page{Period: examplePeriod, Total: 2, Entries: []laurel.Entry{
			exampleEntry, {Rank: 2, Member: "kit", Score: laurel.Int(90), Time: exampleTime.Add(9 * time.Hour)},
		}},
		errors: []*laurel.Error{laurel.ErrMemberNotFound, laurel.ErrOverflow},
	}, {
		method: http.MethodGet, path: boardPath + "/entries/all", handler: (*requestContext).handleGetAllEntries,
		role: roleRead, access: accessPublic, isBulk: true,
		operationID: "getAllEntries", tag: tagRankings, summary: "Get every entry",
		description: "Streams a whole ranking in rank order, one entry per line. Each member occurs once, even while scores change. " +
			"If the read fails after a partial response, the connection is aborted.",
		params:          withRankingParams(paramProfiles),
		responseExample: mediaTypes{mediaTypeJSONLines},
	}, {
		method: http.MethodPost, path: boardPath + "/entries/among", handler: (*requestContext).handleGetAmong,
		role: roleRead, access: accessPublic, isBulk: true,
		operationID: "getAmong", tag: tagRankings, summary: "Rank a set of members",
		description:     "Returns the entries of up to 10,000 members, such as a friend list, in rank order and without duplicates. Members without an entry are omitted.",
		params:          withRankingParams(paramProfiles),
		requestExample:  memberList{[]string{"ada", "kit"}},
		responseExample: friendList{[]laurel.Friend{{Entry: exampleEntry, RankAmong: 1}}},
	}}
}

func (c *requestContext) buildPageQuery() laurel.PageQuery {
	return laurel.PageQuery{
		Limit: c.paramValue(paramLimit).integer, Offset: c.paramValue(paramOffset).integer, Cursor: c.paramValue(paramCursor).text,
		Around: c.paramValue(paramAround).text, Reverse: c.paramValue(paramReverse).boolean,
		Min: c.paramValue(paramMin).number, Max: c.paramValue(paramMax).number, Me: c.paramValue(paramMe).text,
	}
}

func (c *requestContext) handleGetEntries() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	query := c.buildPageQuery()
	if err := c.admitRead(query.Limit); err != nil {
		return err
	}
	page, err := view.Page(c.ctx, query)
	if err != nil {
		return err
	}
	return c.sendEncoded(appendPage(c.responseBuffer, &page))
}

func (c *requestContext) handleGetAllEntries() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	entryCount, err := c.countLargestRanking(c.board, &view)
	if err != nil {
		return err
	}
	if err := c.admitSortedScan(entryCount); err != nil {
		return err
	}
	stream, lines := c.newResponseStream(mediaTypeJSONLines), c.responseBuffer
	for entry, err := range view.All(c.ctx) {
		if lines = append(appendEntry(lines, &entry), '\n'); err == nil && len(lines) >= maxUnbudgetedBytes {
			_, err = stream.Write(lines)
			lines = lines[:0]
		}
		if err != nil {
			return err
		}
	}
	_, err = stream.Write(lines)
	return err
}

func (c *requestContext) handleGetAmong() error {
	view, err := c.loadView()
	if err != nil {
		return err
	}
	var members []string
	err = c.readJSONArray("members", laurel.MaxAmong, func(item []byte) error {
		members = append(members, "")
		return c.decodeArrayItem(item, "members", &members[len(members)-1])
	})
	if err != nil {
		return err
	}
	if err := c.admitRead(len(members)); err != nil {
		return err
	}
	friends, err := view.Among(c.ctx, members)
	if err != nil {
		return err
	}
	// One allocation of about the final size avoids the copies of a growing buffer.
	estimatedBytes := 0
	for i := range friends {
		estimatedBytes += fixedEntryBytes + len(friends[i].Member) + len(friends[i].Data) + len(friends[i].Profile)
	}
	c.responseBuffer = slices.Grow(c.responseBuffer, estimatedBytes)
	return c.sendEncoded(append(appendArray(append(c.responseBuffer, `{"entries":`...), friends, appendFriend), '}'))
}
