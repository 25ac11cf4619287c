package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime/pprof"
	"time"

	"github.com/laurel/laurel"
)

var (
	contentTypePprof = []string{"application/octet-stream"}

	paramSeconds = &parameter{name: "seconds", kind: kindInteger, min: 1, max: 300, description: "The duration of a CPU profile. Defaults to 30."}
)

func newPprofRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/debug/pprof/{profile}", handler: (*requestContext).handleGetPprof,
		role:        roleAdmin,
		operationID: "getPprof", tag: tagOperations, summary: "Profile the server",
		description:     "Returns a profile for go tool pprof: profile (CPU), heap, allocs or goroutine.",
		params:          []*parameter{paramSeconds},
		responseExample: mediaTypes(contentTypePprof),
		errors:          []*laurel.Error{laurel.ErrNotFound, laurel.ErrBusy},
	}}
}

// handleGetPprof replaces net/http/pprof. Importing that package would expose the profiles, and the command
// line with any password in it, on http.DefaultServeMux in every program that uses httpapi.
func (c *requestContext) handleGetPprof() (err error) {
	var body bytes.Buffer
	name := c.pathValue("{profile}")
	if profile := pprof.Lookup(name); profile != nil {
		err = profile.WriteTo(&body, 0)
	} else if name == "profile" {
		err = c.writeCPUProfile(&body)
	} else {
		err = laurel.ErrNotFound.Errorf("profile %.40q does not exist; use profile, heap, allocs or goroutine", name)
	}
	if err != nil {
		return err
	}
	return c.sendResponse(http.StatusOK, contentTypePprof, body.Bytes())
}

func (c *requestContext) writeCPUProfile(w io.Writer) error {
	if err := pprof.StartCPUProfile(w); err != nil {
		return laurel.ErrBusy.Errorf("a CPU profile is already in progress; retry when it has finished")
	}
	defer pprof.StopCPUProfile()
	ctx, cancel := context.WithTimeout(c.ctx, time.Duration(cmp.Or(c.paramValue(paramSeconds).integer, 30))*time.Second)
	defer cancel()
	if <-ctx.Done(); errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return nil
}
