package httpapi

import (
	"errors"
	"net/http"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/etag"
)

func newErasureRoutes() []*route {
	return []*route{{
		method: http.MethodDelete, path: profilePath, handler: (*requestContext).handleErase,
		role:        roleAdmin,
		operationID: "erase", tag: tagFairPlay, summary: "Erase a member",
		description: "Deletes the member from every board, archive, backup and queue, including the profile and any ban. Only a new submission adds the member again.",
		params:      []*parameter{paramIfMatch},
		errors:      []*laurel.Error{laurel.ErrPreconditionFailed},
	}}
}

func (c *requestContext) handleErase() error {
	if ifMatch := c.getIfMatch(); ifMatch != "" {
		profile, err := c.db.Profile(c.ctx, c.memberID())
		if err == nil || errors.Is(err, laurel.ErrMemberNotFound) {
			err = etag.CheckMatch(ifMatch, etag.New(profile))
		}
		if err != nil {
			return err
		}
	}
	return c.sendNoContent(c.db.Erase(c.ctx, c.memberID()))
}
