package httpapi

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel"
)

const apiDescription = "Exact, durable leaderboards. Request and response bodies are JSON. " +
	"Every operation under /v1 requires the header Authorization: Bearer KEY, except reads of a public board. " +
	"Scores are exact decimals, so parse them with a JSON parser that does not round integers above 2^53. " +
	"Errors are RFC 9457 problem details with an additional code field."

// The OpenAPI tags. Client generators may derive class names from them.
const (
	tagScores       = "Scores"
	tagRankings     = "Rankings"
	tagMembers      = "Members"
	tagFiles        = "Files"
	tagBoards       = "Boards"
	tagCompetitions = "Competitions"
	tagHistory      = "History"
	tagSources      = "Sources and backups"
	tagFairPlay     = "Fair play"
	tagAccess       = "Access"
	tagOperations   = "Operations"
)

var pathParamDescriptions = map[string]string{
	"board":   "The board name: 1-64 characters from A-Z a-z 0-9 _ . : -, starting with a letter or digit.",
	"member":  "1-512 bytes of UTF-8, percent-encoded.",
	"id":      "The id, as returned by the corresponding list operation.",
	"profile": "profile, heap, allocs or goroutine.",
}

func newOpenAPIRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/openapi.json", handler: (*requestContext).handleGetOpenAPI,
		role:        roleNone,
		operationID: "getOpenAPI", tag: tagOperations, summary: "Get the OpenAPI document",
		description:     "Returns this API as an OpenAPI 3.1 document, for generating clients.",
		responseExample: jsontext.Value(`{"openapi":"3.1.0"}`),
	}}
}

func (c *requestContext) handleGetOpenAPI() error {
	document, err := c.loadOpenAPI()
	if err != nil {
		return err
	}
	return c.sendResponse(http.StatusOK, contentTypeJSON, document)
}

func (h *Handler) encodeOpenAPI() ([]byte, error) {
	document, _ := h.buildOpenAPI()
	return json.Marshal(document, responseOptions)
}

// buildOpenAPI returns the OpenAPI 3.1 document of the route table, and the builder that holds its schemas.
func (h *Handler) buildOpenAPI() (*huma.OpenAPI, *schemaBuilder) {
	schemas := newSchemaBuilder()
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Laurel", Version: h.config.Version, Description: apiDescription},
		Components: &huma.Components{
			Schemas: schemas.registry,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"key":   {Type: "http", Scheme: "bearer", Description: "A key, which has a role and access to all boards or to a list of boards."},
				"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT", Description: "A player token."},
			},
		},
	}
	for _, rt := range h.routes {
		if !slices.ContainsFunc(document.Tags, func(tag *huma.Tag) bool { return tag.Name == rt.tag }) {
			document.Tags = append(document.Tags, &huma.Tag{Name: rt.tag})
		}
		document.AddOperation(rt.buildOperation(schemas))
	}
	schemas.refineStructSchemas()
	return document, schemas
}

func (rt *route) buildOperation(schemas *schemaBuilder) *huma.Operation {
	operation := &huma.Operation{
		Method: rt.method, Path: rt.path, OperationID: rt.operationID, Tags: []string{rt.tag}, Summary: rt.summary, Description: rt.description,
		Parameters: rt.buildParameters(), Responses: map[string]*huma.Response{},
	}
	if rt.role != roleNone {
		// Each access level adds one alternative: a player token, and then no credential.
		operation.Security = []map[string][]string{{"key": {rt.role.String()}}, {"token": {}}, {}}[:1+rt.access]
	}
	if rt.requestExample != nil {
		operation.RequestBody = &huma.RequestBody{Required: !rt.mayCreate && !rt.hasOptionalBody, Content: schemas.buildContent(rt.requestExample)}
	}
	if rt.responseExample == nil {
		operation.Responses["204"] = &huma.Response{Description: "Success."}
	} else if !rt.alwaysCreates {
		operation.Responses["200"] = &huma.Response{Description: "Success.", Content: schemas.buildContent(rt.responseExample)}
	}
	if rt.mayCreate || rt.alwaysCreates {
		operation.Responses["201"] = &huma.Response{Description: "Created.", Content: schemas.buildContent(rt.responseExample)}
	}
	for _, code := range rt.listErrorCodes() {
		info := errorCodes[code]
		status := strconv.Itoa(info.Status)
		if operation.Responses[status] == nil {
			operation.Responses[status] = &huma.Response{Content: map[string]*huma.MediaType{
				mediaTypeProblem: {Schema: schemas.buildSchema(reflect.TypeFor[problemDetails]())},
			}}
		}
		response := operation.Responses[status]
		response.Description = strings.TrimSpace(response.Description + "\n\n`" + string(code) + "`: " + info.Description)
	}
	return operation
}

// buildParameters describes the route's path parameters, query parameters and headers.
func (rt *route) buildParameters() (params []*huma.Param) {
	for _, segment := range rt.pathSegments {
		if name := strings.Trim(segment, "{}"); isWildcard(segment) {
			params = append(params, &huma.Param{Name: name, In: "path", Required: true, Description: pathParamDescriptions[name], Schema: &huma.Schema{Type: "string"}})
		}
	}
	for _, p := range rt.params {
		location := "query"
		if p.kind == kindHeader {
			location = "header"
		}
		params = append(params, &huma.Param{Name: p.name, In: location, Required: p.required, Description: p.description, Schema: p.buildSchema()})
	}
	return params
}

func (p *parameter) buildSchema() *huma.Schema {
	schema := &huma.Schema{Type: "string"}
	switch p.kind {
	case kindInteger:
		schema.Type, schema.Minimum = "integer", new(float64(p.min))
		if p.max != 0 {
			schema.Maximum = new(float64(p.max))
		}
	case kindBoolean:
		schema.Type = "boolean"
	case kindNumber:
		schema = newNumberInputSchema()
	case kindTime:
		schema.Format = "date-time"
	}
	if p.repeatable {
		return &huma.Schema{Type: "array", Items: schema}
	}
	return schema
}

// listErrorCodes returns the codes of rt.errors and of the errors that the route's role, body and path imply.
func (rt *route) listErrorCodes() []laurel.Code {
	errs := slices.Clone(rt.errors)
	if rt.role != roleNone {
		errs = append(errs, laurel.ErrUnauthorized, laurel.ErrForbidden, laurel.ErrRateLimited, laurel.ErrInvalid, laurel.ErrUnavailable)
	}
	if rt.role == roleAdmin || rt.role == roleWrite {
		errs = append(errs, laurel.ErrOutcomeUnknown)
	}
	if rt.requestExample != nil {
		errs = append(errs, errMalformed, errTimeout, laurel.ErrTooLarge)
	}
	if rt.hasBoard && !rt.mayCreate {
		errs = append(errs, laurel.ErrBoardNotFound)
	}
	codes := make([]laurel.Code, len(errs))
	for i, err := range errs {
		codes[i] = err.Code
	}
	slices.SortFunc(codes, compareErrorCodes)
	return slices.Compact(codes)
}

func listAllErrorCodes() []laurel.Code {
	return slices.SortedFunc(maps.Keys(errorCodes), compareErrorCodes)
}

// compareErrorCodes orders codes by HTTP status, and then by name.
func compareErrorCodes(a, b laurel.Code) int {
	return cmp.Or(errorCodes[a].Status-errorCodes[b].Status, cmp.Compare(a, b))
}
