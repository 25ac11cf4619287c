package httpapi

import (
	"cmp"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel"
)

const schemaRefPrefix = "#/components/schemas/"

// publishedSchemaNames has the schemas whose name differs from that of their Go type. Generated clients
// export schema names, so they must never change.
var publishedSchemaNames = map[reflect.Type]string{
	reflect.TypeFor[laurel.ProjectedRank]():   "Prospect",
	reflect.TypeFor[laurel.RankingResult]():   "Reached",
	reflect.TypeFor[laurel.StoreMetrics]():    "Survey",
	reflect.TypeFor[laurel.WriteMetrics]():    "WriteFigures",
	reflect.TypeFor[laurel.BackupMetrics]():   "BackupFigures",
	reflect.TypeFor[batchRequest]():           "Batch",
	reflect.TypeFor[multiBoardBatchRequest](): "MixedBatch",
	reflect.TypeFor[batchItemResult]():        "ItemResult",
	reflect.TypeFor[healthResponse]():         "Health",
	reflect.TypeFor[problemDetails]():         "Problem",
}

func getSchemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(publishedSchemaNames[t], huma.DefaultSchemaNamer(t, hint))
}

// schemaBuilder derives JSON Schemas from Go types.
type schemaBuilder struct{ registry huma.Registry }

// placeholderType replaces, in the registry, a type with a custom JSON encoding. refineSchema then substitutes
// the actual schema.
type placeholderType string

func newSchemaBuilder() *schemaBuilder {
	registry := huma.NewMapRegistry(schemaRefPrefix, getSchemaName)
	registry.RegisterTypeAlias(reflect.TypeFor[laurel.Number](), reflect.TypeFor[placeholderType]())
	registry.RegisterTypeAlias(reflect.TypeFor[laurel.Values](), reflect.TypeFor[placeholderType]())
	return &schemaBuilder{registry}
}

// buildSchema registers t and returns its schema, which is a reference if t is a struct.
func (b *schemaBuilder) buildSchema(t reflect.Type) *huma.Schema {
	return refineSchema(b.registry.Schema(t, true, ""), t, false)
}

// buildContent describes a request or response body, from its example or its mediaTypes.
func (b *schemaBuilder) buildContent(example any) map[string]*huma.MediaType {
	types, ok := example.(mediaTypes)
	if !ok {
		return map[string]*huma.MediaType{mediaTypeJSON: {Schema: b.buildSchema(reflect.TypeOf(example)), Example: example}}
	}
	content := map[string]*huma.MediaType{}
	for _, mediaType := range types {
		content[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: "string"}}
	}
	return content
}

func (b *schemaBuilder) lookUpGoType(schemaName string) reflect.Type {
	return b.registry.TypeFromRef(schemaRefPrefix + schemaName)
}

// refineStructSchemas adds to every registered schema what huma cannot derive by reflection: custom encodings,
// enums, nullability and descriptions.
func (b *schemaBuilder) refineStructSchemas() {
	for schemaName, schema := range b.registry.Map() {
		t := b.lookUpGoType(schemaName)
		_, isSubmission := t.FieldByName("RetryToken")
		schema.AdditionalProperties = nil // later versions may add response fields
		for _, field := range reflect.VisibleFields(t) {
			name, tagOptions, _ := strings.Cut(field.Tag.Get("json"), ",")
			if schema.Properties[name] == nil {
				continue
			}
			property := refineSchema(schema.Properties[name], field.Type, isSubmission)
			if tagOptions == "" && (field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[jsontext.Value]()) {
				property = &huma.Schema{OneOf: []*huma.Schema{property, {Type: "null"}}}
			}
			property.Description = getFieldDescription(schemaName, name)
			schema.Properties[name] = property
		}
		if t == reflect.TypeFor[laurel.Spec]() {
			schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return name == "decimals" })
		}
	}
}

// refineSchema corrects the schema that huma derived for t. With allowsStringNumbers, a laurel.Number may also
// be a JSON string.
func refineSchema(schema *huma.Schema, t reflect.Type, allowsStringNumbers bool) *huma.Schema {
	numberSchema := &huma.Schema{Type: "number", Format: "decimal"}
	if allowsStringNumbers {
		numberSchema = newNumberInputSchema()
	}
	switch t {
	case reflect.TypeFor[laurel.Number]():
		return numberSchema
	case reflect.TypeFor[laurel.Values](), reflect.TypeFor[map[string]laurel.Number]():
		return &huma.Schema{Type: "object", AdditionalProperties: numberSchema}
	case reflect.TypeFor[jsontext.Value]():
		return &huma.Schema{Type: "object", AdditionalProperties: true}
	}
	schema.Nullable, schema.Enum = false, listEnumValues(t)
	if schema.Type == "integer" {
		schema.Format = "" // the format int64 would make generators use a big-integer type for a rank
	}
	return schema
}

// newNumberInputSchema describes a decimal that a client may send as a JSON number or string.
func newNumberInputSchema() *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: "number", Format: "decimal"}, {Type: "string", Format: "decimal"}}}
}

// listEnumValues returns the values of an enumerated string type, and nil for any other type.
func listEnumValues(t reflect.Type) []any {
	switch t {
	case reflect.TypeFor[laurel.Op]():
		return toEnumValues(laurel.Best, laurel.Set, laurel.Add)
	case reflect.TypeFor[laurel.Order]():
		return toEnumValues(laurel.Desc, laurel.Asc)
	case reflect.TypeFor[laurel.Ties]():
		return toEnumValues(laurel.Earliest, laurel.Latest)
	case reflect.TypeFor[laurel.Ranks]():
		return toEnumValues(laurel.Unique, laurel.Shared, laurel.Dense)
	case reflect.TypeFor[laurel.Status]():
		return toEnumValues(laurel.Applied, laurel.Unchanged, laurel.Duplicate, laurel.Held, laurel.Refused)
	case reflect.TypeFor[laurel.Action]():
		return toEnumValues(laurel.Hold, laurel.Refuse, laurel.Flag)
	case reflect.TypeFor[laurel.Role]():
		return toEnumValues(laurel.RoleRead, laurel.RoleWrite, laurel.RoleAdmin, laurel.RolePlayer)
	case reflect.TypeFor[laurel.EventType]():
		return toEnumValues(laurel.PeriodClosed, laurel.PeriodRevised, laurel.SubmitHeld)
	case reflect.TypeFor[laurel.Zone]():
		return toEnumValues(laurel.Promote, laurel.Demote, laurel.Stay)
	case reflect.TypeFor[laurel.Code]():
		return toEnumValues(listAllErrorCodes()...)
	}
	return nil
}

func toEnumValues[T ~string](constants ...T) (values []any) {
	for _, constant := range constants {
		values = append(values, string(constant))
	}
	return values
}
