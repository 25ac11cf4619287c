package importing

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel"
)

// Parameter describes a field of Options as a flag and as a query parameter.
type Parameter struct {
	// Name is the query parameter's name. The flag has dashes in place of underscores.
	Name string
	// Usage is the help text. It contains the name of the value, if any, in backquotes.
	Usage string
	// Value is a *string, *[]string or *bool that points into the Options.
	Value any
}

// Parameters returns the parameters for all options except Spec, Decimals and MaxBytes.
func (o *Options) Parameters() []Parameter {
	return []Parameter{
		{"member", "the `column` of members (default member)", &o.Member},
		{"score", "the `column` of scores (default score)", &o.Score},
		{"time", "the `column` of times (default time, if there is one)", &o.Time},
		{"scope", "a `column` of scopes (default scope, if there is one); repeat it for more", &o.Scopes},
		{"id", "the `column` of submit ids", &o.ID},
		{"value", "the source of one of the board's columns, as `NAME=COLUMN`, or NAME=1 to count rows; repeat it for more", &o.Values},
		{"ignore", "a `column` not to use by default, such as period or data; repeat it for more", &o.Ignore},
		{"into_period", "import every row as a finished entry of the period with this `id`", &o.IntoPeriod},
		{"into_scope", "assign this `scope` to every row", &o.IntoScope},
		{"file_format", "the `format`: csv, tsv, jsonl, json or xlsx (default: from the content)", &o.FileFormat},
		{"encoding", "the `encoding` of text that is not UTF-8 and has no byte-order mark, such as windows-1252", &o.Encoding},
		{"delimiter", "the `character` between cells, or tab (default: from the header)", &o.Delimiter},
		{"sheet", "the `name` of a workbook's sheet (default: the first with the header)", &o.Sheet},
		{"no_header", "the file has no header; its columns are called 1, 2, 3 and so on", &o.NoHeader},
		{"decimal", "the decimal `separator`, point or comma (default: from each column)", &o.Decimal},
		{"date_format", "the `format` of times: dmy, mdy, ymd, excel, unix, unix-ms, unix-us or unix-ns (default: from the column)", &o.DateFormat},
		{"round", "round numbers that have more decimals than the board", &o.Round},
		{"skip_bad", "list bad rows and import the rest", &o.SkipBad},
		{"dry_run", "write nothing, and show how the file is interpreted", &o.DryRun},
		{"again", "apply the rows again, even if an import of this file has finished", &o.Again},
	}
}

// Query encodes the options as the query parameters that ParseQuery accepts.
func (o Options) Query() (url.Values, error) {
	query := url.Values{}
	for _, p := range o.Parameters() {
		switch value := p.Value.(type) {
		case *string:
			if *value != "" {
				query.Set(p.Name, *value)
			}
		case *[]string:
			query[p.Name] = *value
		case *bool:
			if *value {
				query.Set(p.Name, "true")
			}
		}
	}
	fields, err := o.encodeSpecifiedFields()
	if err != nil || len(fields) == 0 {
		return query, err
	}
	spec, err := json.Marshal(fields, wireOptions)
	query.Set("spec", string(spec))
	return query, err
}

// wireOptions are the JSON options of the spec parameter. The tags of laurel.Spec rely on version 1's omitempty,
// which also omits 0 and false.
var wireOptions = jsonv1.DefaultOptionsV1()

// specFields holds the JSON value of each top-level field of a spec.
type specFields map[string]jsontext.Value

func encodeSpecFields(spec laurel.Spec) (fields specFields, err error) {
	text, err := json.Marshal(spec, wireOptions)
	if err != nil {
		return nil, laurel.ErrInvalid.FieldErrorf("spec", "%v", err)
	}
	return fields, json.Unmarshal(text, &fields, wireOptions)
}

func (fields specFields) decodeSpec() (spec laurel.Spec, err error) {
	text, err := json.Marshal(fields, wireOptions)
	if err == nil {
		err = json.Unmarshal(text, &spec, wireOptions)
	}
	return spec, err
}

// GivenDecimals returns the number of decimals in the options, or nil if it must be detected in the file.
func (o *Options) GivenDecimals() *int {
	if o.Spec.Decimals != 0 {
		return cmp.Or(o.Decimals, &o.Spec.Decimals)
	}
	return o.Decimals
}

func (o *Options) encodeSpecifiedFields() (specFields, error) {
	fields, err := encodeSpecFields(o.Spec)
	delete(fields, "decimals")
	if decimals := o.GivenDecimals(); decimals != nil && err == nil {
		fields["decimals"] = jsontext.Value(strconv.Itoa(*decimals))
	}
	return fields, err
}

// SpecParameters lists the query parameters that set the spec field of the same name; "period" sets periods. The
// parameter "spec", a JSON object, can set any field.
var SpecParameters = []string{
	"op", "order", "decimals", "formula", "scorer", "ties", "ranks", "period", "timezone", "reset_at", "week_start",
	"opens", "closes", "close_after", "overall", "remember_ids", "shards",
}

// ParseQuery parses options from query parameters.
func ParseQuery(query url.Values) (o Options, err error) {
	parameters, fields := o.Parameters(), specFields{}
	if spec := query.Get("spec"); spec != "" && (json.Unmarshal([]byte(spec), &fields, wireOptions) != nil || fields == nil) {
		return o, laurel.ErrInvalid.FieldErrorf("spec", `is not a JSON object; write it like {"op": "add"}`)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		values := query[name]
		switch i := slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == name }); {
		case len(values) == 0:
		case i >= 0:
			err = parameters[i].setValues(values)
		case name == "period":
			fields["periods"], err = json.Marshal(strings.Split(strings.Join(values, ","), ","), wireOptions)
		case name != "spec" && !slices.Contains(SpecParameters, name):
			// FieldErrorf would repeat name, whose length is unbounded, in the message.
			unknownErr := laurel.ErrInvalid.Errorf("%.40q is not a parameter of an import; see /docs for the valid parameters", name)
			unknownErr.Field = name
			err = unknownErr
		case len(values) > 1:
			err = newDuplicateParameterError(name)
		case (name == "decimals" || name == "shards" || name == "overall") && jsontext.Value(values[0]).IsValid(wireOptions):
			fields[name] = jsontext.Value(values[0])
		case name != "spec":
			fields[name], err = json.Marshal(values[0], wireOptions)
		}
		if err != nil {
			return o, err
		}
	}
	if o.Spec, err = fields.decodeSpec(); fields["decimals"] != nil {
		o.Decimals = new(o.Spec.Decimals)
	}
	return o, err
}

func newDuplicateParameterError(name string) error {
	return laurel.ErrInvalid.FieldErrorf(name, "appears twice; specify it once")
}

func (p Parameter) setValues(values []string) (err error) {
	if list, isRepeatable := p.Value.(*[]string); isRepeatable {
		*list = append(*list, values...)
		return nil
	} else if len(values) > 1 {
		return newDuplicateParameterError(p.Name)
	}
	switch value := p.Value.(type) {
	case *string:
		*value = values[0]
	case *bool:
		if *value, err = strconv.ParseBool(values[0]); err != nil {
			return laurel.ErrInvalid.FieldErrorf(p.Name, "%.40q is not true or false", values[0])
		}
	}
	return nil
}
