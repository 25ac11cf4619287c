package httpapi

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/jsonerror"
)

//go:embed docs.html
var docsTemplate string

// docsPage is the data of docsTemplate.
type docsPage struct {
	Info          *huma.Info
	Operations    []docsOperation
	Schemas       []docsSchema
	ErrorCodes    []laurel.Code
	ErrorCodeInfo map[laurel.Code]errorCodeInfo
}

type docsOperation struct {
	*huma.Operation
	// Heading is the tag's name in the first operation of each tag, and otherwise empty.
	Heading           string
	Role              string
	Params            []docsField
	Request, Response *docsContent
	ErrorCodes        []laurel.Code
}

type docsContent struct{ Type, Anchor, Example string }

type docsSchema struct {
	Name   string
	Fields []docsField
}

type docsField struct {
	Name, Type, Anchor, Description string
	Required                        bool
}

func newDocsRoutes() []*route {
	return []*route{{
		method: http.MethodGet, path: "/docs", handler: (*requestContext).handleGetDocs,
		role:        roleNone,
		operationID: "getDocs", tag: tagOperations, summary: "Get the API reference",
		description:     "Returns the reference for this API as an HTML page.",
		responseExample: mediaTypes{"text/html"},
	}}
}

func (c *requestContext) handleGetDocs() error {
	page, err := c.loadDocs()
	if err != nil {
		return err
	}
	c.writer.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	return c.sendResponse(http.StatusOK, contentTypeHTML, page)
}

// renderDocs renders the OpenAPI document as an HTML page without scripts.
func (h *Handler) renderDocs() ([]byte, error) {
	document, schemas := h.buildOpenAPI()
	page := docsPage{Info: document.Info, ErrorCodes: listAllErrorCodes(), ErrorCodeInfo: errorCodes}
	for _, tag := range document.Tags {
		heading := tag.Name
		for _, rt := range h.routes {
			if rt.tag == tag.Name {
				page.Operations, heading = append(page.Operations, newDocsOperation(rt, schemas, heading)), ""
			}
		}
	}
	for _, schemaName := range slices.Sorted(maps.Keys(schemas.registry.Map())) {
		schema, section := schemas.registry.Map()[schemaName], docsSchema{Name: schemaName}
		for _, name := range jsonerror.ListFieldNames(schemas.lookUpGoType(schemaName)) {
			property := schema.Properties[name]
			section.Fields = append(section.Fields, newDocsField(name, property.Description, property, slices.Contains(schema.Required, name)))
		}
		page.Schemas = append(page.Schemas, section)
	}
	var html bytes.Buffer
	err := template.Must(template.New("docs").Parse(docsTemplate)).Execute(&html, page)
	return html.Bytes(), err
}

func newDocsOperation(rt *route, schemas *schemaBuilder, heading string) docsOperation {
	operation := rt.buildOperation(schemas)
	section := docsOperation{Operation: operation, Heading: heading, Role: rt.role.String(), ErrorCodes: rt.listErrorCodes()}
	if !rt.hasBoard && !rt.allowsScopedKey {
		section.Role += " for all boards"
	}
	section.Role += [...]string{accessPlayers: "; or a player token", accessPublic: "; or a player token; or any client, on a public board"}[rt.access]
	for _, p := range operation.Parameters {
		field := newDocsField(p.Name, p.Description, p.Schema, p.Required)
		if p.In != "query" {
			field.Type = p.In
		}
		section.Params = append(section.Params, field)
	}
	if operation.RequestBody != nil {
		section.Request = newDocsContent(operation.RequestBody.Content)
	}
	if response := cmp.Or(operation.Responses["200"], operation.Responses["201"]); response != nil {
		section.Response = newDocsContent(response.Content)
	}
	return section
}

func newDocsContent(content map[string]*huma.MediaType) *docsContent {
	result := &docsContent{Type: strings.Join(slices.Sorted(maps.Keys(content)), ", ")}
	if jsonContent := content[mediaTypeJSON]; jsonContent != nil && jsonContent.Example != nil {
		// The error is ignored because encodeOpenAPI encodes the same example and reports it.
		example, _ := json.Marshal(jsonContent.Example, responseOptions, jsontext.WithIndent("  "))
		result.Type, result.Anchor = formatSchemaType(jsonContent.Schema)
		result.Example = string(example)
	}
	return result
}

func newDocsField(name, description string, schema *huma.Schema, required bool) docsField {
	field := docsField{Name: name, Description: description, Required: required}
	field.Type, field.Anchor = formatSchemaType(schema)
	return field
}

// formatSchemaType returns a short type name for schema, and the anchor of its definition, if it has one.
func formatSchemaType(schema *huma.Schema) (name, anchor string) {
	switch {
	case schema.Ref != "":
		return path.Base(schema.Ref), path.Base(schema.Ref)
	case schema.Items != nil:
		name, anchor = formatSchemaType(schema.Items)
		return name + "[]", anchor
	case len(schema.Enum) == len(errorCodes):
		return "code", "errors"
	case schema.Maximum != nil:
		return fmt.Sprintf("%v to %v", *schema.Minimum, *schema.Maximum), ""
	case schema.Format == "date-time":
		return "time", ""
	}
	var alternatives []string
	for _, value := range schema.Enum {
		alternatives = append(alternatives, fmt.Sprint(value))
	}
	for _, alternative := range schema.OneOf {
		alternativeName, alternativeAnchor := formatSchemaType(alternative)
		alternatives, anchor = append(alternatives, alternativeName), cmp.Or(anchor, alternativeAnchor)
	}
	return cmp.Or(strings.Join(alternatives, " | "), schema.Type), anchor
}
