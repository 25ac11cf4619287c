package httpapi

import (
	"encoding/json/jsontext"
	"net/http"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/etag"
	"github.com/laurel/laurel/internal/serverapi"
)

func newProfileRoutes() []*route {
	exampleProfile := jsontext.Value(`{"name":"Ada","country":"jp"}`)
	return []*route{{
		method: http.MethodPut, path: profilePath, handler: (*requestContext).handleSetProfile,
		role: roleWrite, allowsScopedKey: true,
		operationID: "setProfile", tag: tagMembers, summary: "Replace a profile",
		description:     "A profile is a JSON object of at most 4 KiB that all boards share. The key needs write access to profiles.",
		params:          []*parameter{paramIfMatch},
		errors:          []*laurel.Error{laurel.ErrPreconditionFailed},
		requestExample:  exampleProfile,
		responseExample: exampleProfile,
	}, {
		method: http.MethodGet, path: profilePath, handler: (*requestContext).handleGetProfile,
		role: roleRead, allowsScopedKey: true,
		operationID: "getProfile", tag: tagMembers, summary: "Get a profile",
		description:     "The response has an ETag, for If-Match. The key needs read access to profiles. To read profiles together with entries, use profiles=true instead.",
		responseExample: exampleProfile,
		errors:          []*laurel.Error{laurel.ErrMemberNotFound},
	}}
}

func (c *requestContext) handleSetProfile() error {
	if err := c.checkProfileAccess(laurel.ProfilesWrite); err != nil {
		return err
	}
	body, err := c.readBody()
	if err != nil {
		return err
	}
	var profile jsontext.Value
	if err := decodeJSON(body, "profile", &profile); err != nil {
		return err
	}
	return c.sendResult(profile, serverapi.GetServices(c.db).Profiles.Set(c.ctx, c.memberID(), profile, c.getIfMatch()))
}

func (c *requestContext) handleGetProfile() error {
	if err := c.checkProfileAccess(laurel.ProfilesRead); err != nil {
		return err
	}
	profile, err := c.db.Profile(c.ctx, c.memberID())
	if err == nil {
		c.writer.Header().Set("ETag", etag.New(profile))
	}
	return c.sendResult(profile, err)
}

func (c *requestContext) checkProfileAccess(required laurel.ProfileAccess) error {
	if c.caller.Profiles.Includes(required) {
		return nil
	}
	return laurel.ErrForbidden.FieldErrorf("profiles", "this operation requires a key with %s access to profiles, but this key has %s", required, c.caller.Profiles)
}
