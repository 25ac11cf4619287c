package httpapi

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/transfer"
)

const (
	mediaTypeCSV  = "text/csv"
	mediaTypeXLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

var (
	exportContentTypes = map[string]string{"csv": mediaTypeCSV + "; charset=utf-8", "jsonl": mediaTypeJSONLines, "xlsx": mediaTypeXLSX}
	paramFormat        = &parameter{name: "format", description: "csv, jsonl or xlsx. Defaults to csv."}
)

func newImportExportRoutes() []*route {
	return []*route{{
		method: http.MethodPost, path: boardPath + "/import", handler: (*requestContext).handleImportFile,
		role: roleAdmin, isBulk: true,
		operationID: "importFile", tag: tagFiles, summary: "Import a file",
		description: "The request body is the file, of up to 4 GiB and optionally gzip-compressed; its Content-Type is ignored. " +
			"Every row is validated before anything is written, and a missing board is created. " +
			"Sending the same file again completes an interrupted import, and otherwise has no effect. " +
			"Error messages name a parameter by its command-line flag: --date-format is date_format.",
		params:         newImportParams(),
		requestExample: mediaTypes{mediaTypeCSV, mediaTypeJSONLines, mediaTypeJSON, mediaTypeXLSX},
		responseExample: transfer.Report{
			ImportReport: laurel.ImportReport{Board: exampleBoard.Name, Rows: 2, Applied: 2}, Spec: exampleBoard.Spec,
			File: transfer.File{
				Format: "csv", Delimiter: ",", HeaderLine: 1, Columns: []string{"member", "score"},
				Fields: []transfer.Field{{Name: "member", Column: "member"}, {Name: "score", Column: "score", Spelling: "decimal point"}},
			},
		},
		errors: []*laurel.Error{laurel.ErrOverflow, laurel.ErrTimeInFuture, laurel.ErrPeriodClosed, laurel.ErrIDReused, laurel.ErrSpecConflict},
	}, {
		method: http.MethodGet, path: boardPath + "/export", handler: (*requestContext).handleExportFile,
		role: roleRead, isBulk: true,
		operationID: "exportFile", tag: tagFiles, summary: "Export a board",
		description: "Exports the ranking that the parameters select or, without parameters, all rankings, in a format that an import can restore. " +
			"If the export fails after a partial response, the connection is aborted.",
		params:          withRankingParams(paramFormat),
		responseExample: mediaTypes{mediaTypeCSV, mediaTypeJSONLines, mediaTypeXLSX},
		errors:          []*laurel.Error{laurel.ErrTooLarge},
	}}
}

// newImportParams derives the query parameters of an import from the options of package transfer.
func newImportParams() (params []*parameter) {
	for _, option := range new(transfer.Options).Parameters() {
		usage := strings.ReplaceAll(option.Usage, "`", "")
		p := &parameter{name: option.Name, preservesPlus: option.Name == "into_period", description: strings.ToUpper(usage[:1]) + usage[1:] + "."}
		switch option.Value.(type) {
		case *[]string:
			p.repeatable = true
		case *bool:
			p.kind = kindBoolean
		}
		params = append(params, p)
	}
	params = append(params, &parameter{
		name: "spec", description: "A JSON spec with which to create a missing board. If the board exists, the specified fields must match its spec.",
	})
	for _, name := range transfer.SpecParameters {
		p := &parameter{name: name, preservesPlus: name == "opens" || name == "closes", description: "The spec's " + name + "."}
		if name == "period" {
			p.repeatable, p.description = true, "One of the spec's periods. Repeat the parameter to specify several."
		}
		params = append(params, p)
	}
	return params
}

func (c *requestContext) handleImportFile() error {
	query := url.Values{}
	for _, p := range c.route.params {
		if value := c.paramValue(p); p.repeatable {
			query[p.name] = value.texts
		} else if value.present {
			query.Set(p.name, value.text)
		}
	}
	options, err := transfer.ParseQuery(query)
	if err != nil {
		return err
	}
	reservedBytes := int64(streamBufferBytes)
	if c.request.ContentLength >= 0 {
		reservedBytes = min(reservedBytes, 1<<20+16*min(c.request.ContentLength, reservedBytes))
	}
	if err := c.reserveMemory(reservedBytes); err != nil {
		return err
	}
	return c.sendResult(transfer.Import(c.ctx, c.db, c.boardName(), c.newRequestStream(c.config.MaxImportBytes), options))
}

func (c *requestContext) handleExportFile() error {
	board, err := c.loadBoard()
	if err != nil {
		return err
	}
	options := transfer.ExportOptions{Format: cmp.Or(c.paramValue(paramFormat).text, "csv")}
	if c.hasRankingParams() {
		options.Ranking = new(c.buildView(board))
	}
	entryCount, err := c.countLargestRanking(board, options.Ranking)
	if err != nil {
		return err
	}
	if err := c.admitSortedScan(entryCount); err != nil {
		return err
	}
	header := c.writer.Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": board.Name() + "." + options.Format}))
	header.Set("X-Content-Type-Options", "nosniff")
	if _, err = transfer.Export(c.ctx, board, c.newResponseStream(exportContentTypes[options.Format]), options); err != nil {
		header.Del("Content-Disposition")
	}
	return err
}

// countLargestRanking returns the number of entries of view or, if that is nil, of the largest ranking of board.
func (c *requestContext) countLargestRanking(board *laurel.Board, view *laurel.View) (entryCount int, err error) {
	if view != nil {
		page, err := view.Top(c.ctx, 1)
		return page.Total, err
	}
	for ranking, err := range board.AllRankings(c.ctx) {
		if err != nil {
			return 0, err
		}
		entryCount = max(entryCount, ranking.Total)
	}
	return entryCount, nil
}
