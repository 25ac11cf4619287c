package httpapi

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel"
)

const timeFormatHint = "an RFC 3339 time such as 2026-03-02T10:00:00Z"

type parameterKind int

const (
	kindString parameterKind = iota
	kindInteger
	kindBoolean
	kindNumber
	kindTime
	// kindHeader is a request header. It is documented, but parseQuery ignores it.
	kindHeader
)

// parameter defines how a query parameter is parsed and documented. Parameters are compared by pointer, so
// different routes can define the same name differently.
type parameter struct {
	name, description string
	kind              parameterKind
	// min and max are the inclusive bounds of an integer. A max of 0 means no upper bound.
	min, max int

	required, allowsEmpty, repeatable bool
	// preservesPlus decodes a space as "+", because clients often fail to escape the "+" in a value.
	preservesPlus bool
}

// parameterValue is the parsed value of a parameter. text is always set if present is, and so is the field
// that corresponds to the parameter's kind.
type parameterValue struct {
	present bool
	text    string
	texts   []string // every value of a repeatable parameter
	integer int
	boolean bool
	number  laurel.Number
	time    time.Time
}

var absentValue parameterValue

// The pagination parameters of list operations.
var (
	paramListLimit = &parameter{name: "limit", kind: kindInteger, min: 1, max: laurel.MaxLimit, description: "The maximum number of items to return. Defaults to 100."}
	paramCursor    = &parameter{name: "cursor", description: "A cursor from a previous page. All other parameters must match that request."}
)

var paramIfMatch = &parameter{
	name: "If-Match", kind: kindHeader,
	description: "The ETag of a previous GET. The write is rejected if the resource has been changed or deleted since.",
}

func (c *requestContext) getIfMatch() string {
	return strings.Join(c.request.Header.Values(paramIfMatch.name), ",")
}

func (c *requestContext) buildListQuery() laurel.ListQuery {
	return laurel.ListQuery{Limit: c.paramValue(paramListLimit).integer, Cursor: c.paramValue(paramCursor).text}
}

// paramValue returns the validated value of p. It is the zero value if the request omits p or the route does
// not define it.
func (c *requestContext) paramValue(p *parameter) *parameterValue {
	if i := slices.Index(c.route.params, p); i >= 0 {
		return &c.paramValues[i]
	}
	return &absentValue
}

// parseQuery validates the query string and sets c.paramValues. It rejects unknown parameters, so that a
// misspelled name cannot silently select the default.
func (c *requestContext) parseQuery() error {
	params := c.route.params
	c.paramValues = append(c.paramValues, make([]parameterValue, len(params))...)
	if c.route.role == roleNone {
		return nil // health probes and browsers add arbitrary parameters
	}
	for pair := range strings.SplitSeq(c.request.URL.RawQuery, "&") {
		if pair == "" {
			continue
		}
		rawName, rawText, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		text, textErr := url.QueryUnescape(rawText)
		if err := cmp.Or(nameErr, textErr); err != nil {
			return laurel.ErrInvalid.FieldErrorf(truncateFieldName(rawName), "%v; encode a %% as %%25", err)
		}
		i := slices.IndexFunc(params, func(p *parameter) bool { return p.name == name && p.kind != kindHeader })
		if i < 0 {
			return laurel.ErrInvalid.FieldErrorf(truncateFieldName(name), "is not a parameter of this operation; valid parameters: %s", c.route.formatParamNames())
		}
		if err := params[i].parseValue(text, &c.paramValues[i]); err != nil {
			return err
		}
	}
	for i, p := range params {
		if p.required && !c.paramValues[i].present {
			return laurel.ErrInvalid.FieldErrorf(p.name, "is missing; add ?%s= with a value", p.name)
		}
	}
	return nil
}

// formatParamNames lists the route's query parameters for an error message.
func (rt *route) formatParamNames() string {
	var names []string
	for _, p := range rt.params {
		if p.kind != kindHeader {
			names = append(names, p.name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// parseValue parses one occurrence of p into value.
func (p *parameter) parseValue(text string, value *parameterValue) (err error) {
	switch {
	case value.present && !p.repeatable:
		return laurel.ErrInvalid.FieldErrorf(p.name, "is repeated; specify it once")
	case text == "" && !p.allowsEmpty:
		return laurel.ErrInvalid.FieldErrorf(p.name, "is empty; specify a value, or omit the parameter")
	case p.preservesPlus:
		text = strings.ReplaceAll(text, " ", "+")
	}
	value.present, value.text = true, text
	if p.repeatable {
		value.texts = append(value.texts, text)
	}
	switch p.kind {
	case kindInteger:
		value.integer, err = strconv.Atoi(text)
		if maximum := cmp.Or(p.max, math.MaxInt); err != nil || value.integer < p.min || value.integer > maximum {
			return laurel.ErrInvalid.FieldErrorf(p.name, "is %.40q; use an integer from %d to %d", text, p.min, maximum)
		}
	case kindBoolean:
		if value.boolean, err = strconv.ParseBool(text); err != nil {
			return laurel.ErrInvalid.FieldErrorf(p.name, "is %.40q; use true or false", text)
		}
	case kindNumber:
		if value.number, err = laurel.ParseNumber(text); err != nil {
			return attachFieldName(p.name, err)
		}
	case kindTime:
		if value.time, err = time.Parse(time.RFC3339, text); err != nil || value.time.IsZero() {
			return laurel.ErrInvalid.FieldErrorf(p.name, "is %.40q; use %s", text, timeFormatHint)
		}
	}
	return nil
}
