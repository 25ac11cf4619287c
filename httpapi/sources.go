package httpapi

import (
	"net/http"

	"github.com/laurel/laurel"
)

type rebuildReports struct {
	Reports []laurel.RebuildReport `json:"reports"`
}

var (
	paramTop          = &parameter{name: "top", kind: kindInteger, min: 1, description: "Writes only this many entries from the top. Defaults to all entries."}
	paramWorkers      = &parameter{name: "workers", kind: kindInteger, min: 1, max: 64, description: "The number of pages to process concurrently. Defaults to 4."}
	paramPageSize     = &parameter{name: "page_size", kind: kindInteger, min: 1, max: 100_000, description: "The number of rows per page. Defaults to 4,000."}
	paramBackup       = &parameter{name: "backup", kind: kindBoolean, description: "Compares with the backup even if the server has a source."}
	paramPrune        = &parameter{name: "prune", kind: kindBoolean, description: "Treats the entries of orphans, which are the rankings that the source has no rows for, as entries to remove."}
	paramForceFlush   = &parameter{name: "force", kind: kindBoolean, description: "Rebuilds the ranking from the source first."}
	paramForceRebuild = &parameter{name: "force", kind: kindBoolean, description: "Allows removing more than half of a ranking's entries, and pruning with a source that has no rows."}
)

func newSourceRoutes() []*route {
	report := laurel.RebuildReport{Board: "points", Rows: 1000, Rankings: 1, Added: 2, Changed: 5, Removed: 1, Errors: []laurel.RowError{}}
	return []*route{{
		method: http.MethodPost, path: boardPath + "/flush", handler: (*requestContext).handleFlush,
		role:        roleAdmin,
		operationID: "flush", tag: tagSources, summary: "Flush a ranking to SQL",
		description:     "Replaces the ranking's rows in the table laurel_standings.",
		params:          withRankingParams(paramTop, paramForceFlush, paramProgress),
		responseExample: laurel.FlushReport{Flushed: laurel.Flushed{Board: "points", Period: examplePeriod, Time: exampleEntry.Time}, Entries: 100},
		errors:          []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodPost, path: boardPath + "/rebuild", handler: (*requestContext).handleRebuild,
		role:        roleAdmin,
		operationID: "rebuild", tag: tagSources, summary: "Rebuild from the source",
		description: "Updates rankings to match the server's source. A source row applies to the ranking that it specifies, " +
			"or otherwise to the ranking that the parameters select. The report lists invalid rows.",
		params:          withRankingParams(paramForceRebuild, paramPrune, paramWorkers, paramPageSize, paramProgress),
		responseExample: report,
		errors:          []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodPost, path: "/v1/rebuild", handler: (*requestContext).handleRebuildAll,
		role:        roleAdmin,
		operationID: "rebuildAll", tag: tagSources, summary: "Rebuild every board",
		description: "Rebuilds each board that the source lists. If a board fails, its report contains the error and the other boards continue. " +
			"The body, if there is one, is the spec with which missing boards are created.",
		params:         []*parameter{paramForceRebuild, paramPrune, paramWorkers, paramPageSize, paramProgress},
		requestExample: exampleSpec, hasOptionalBody: true,
		responseExample: rebuildReports{[]laurel.RebuildReport{report}},
	}, {
		method: http.MethodPost, path: boardPath + "/verify", handler: (*requestContext).handleVerify,
		role:        roleAdmin,
		operationID: "verify", tag: tagSources, summary: "Compare with the source",
		description:     "Reports what a rebuild would change, and writes nothing. A server without a source compares with its backup.",
		params:          withRankingParams(paramBackup, paramPrune, paramWorkers, paramPageSize, paramProgress),
		responseExample: report,
	}, {
		method: http.MethodPost, path: memberPath + "/refresh", handler: (*requestContext).handleRefresh,
		role:        roleWrite,
		operationID: "refresh", tag: tagSources, summary: "Refresh a member from the source",
		description: "Updates the member's entries to match the source. Use it instead of a submission if the source already includes the event. " +
			"It adds no entries for an erased member: entries submitted after the erasure are refreshed, and if the source has others, the error is member_not_found.",
		params: rankingParams,
		errors: []*laurel.Error{laurel.ErrBusy, laurel.ErrMemberNotFound},
	}}
}

func (c *requestContext) handleFlush() error {
	options := laurel.FlushOptions{Top: c.paramValue(paramTop).integer, Force: c.paramValue(paramForceFlush).boolean}
	return c.runLongViewOperation(func(view laurel.View, _ progressFunc) (any, error) { return view.Flush(c.ctx, options) })
}

func (c *requestContext) buildRebuildOptions(onProgress progressFunc) laurel.RebuildOptions {
	return laurel.RebuildOptions{
		Force: c.paramValue(paramForceRebuild).boolean, Prune: c.paramValue(paramPrune).boolean, Backup: c.paramValue(paramBackup).boolean,
		Workers: c.paramValue(paramWorkers).integer, PageSize: c.paramValue(paramPageSize).integer, Progress: onProgress,
	}
}

func (c *requestContext) handleRebuild() error {
	return c.runLongViewOperation(func(view laurel.View, onProgress progressFunc) (any, error) {
		return view.Rebuild(c.ctx, c.buildRebuildOptions(onProgress))
	})
}

func (c *requestContext) handleRebuildAll() error {
	var spec *laurel.Spec
	body, err := c.readBody()
	if err == nil && len(body) > 0 {
		spec = new(laurel.Spec)
		err = decodeJSON(body, "spec", spec)
	}
	if err != nil {
		return err
	}
	return c.runLongOperation(func(onProgress progressFunc) (any, error) {
		options := c.buildRebuildOptions(onProgress)
		options.Spec = spec
		reports, err := c.db.RebuildAll(c.ctx, options)
		if len(reports) > 0 && onProgress == nil {
			err = nil // an error response would discard the reports, which contain each board's error
		}
		return rebuildReports{reports}, err
	})
}

func (c *requestContext) handleVerify() error {
	return c.runLongViewOperation(func(view laurel.View, onProgress progressFunc) (any, error) {
		return view.Verify(c.ctx, c.buildRebuildOptions(onProgress))
	})
}

func (c *requestContext) handleRefresh() error {
	view, err := c.loadViewForWrite()
	if err != nil {
		return err
	}
	return c.sendNoContent(view.Refresh(c.ctx, c.memberID()))
}
