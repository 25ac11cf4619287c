package httpapi

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/jsonfilter"
	"github.com/laurel/laurel/internal/serverapi"
)

// redactBody removes from body, which must be compact JSON, the fields that the caller may not see. It uses
// the board's spec as cached after the read. sendResponse and responseStream call it for every successful
// response, so that no handler can omit it.
func (c *requestContext) redactBody(body []byte) ([]byte, error) {
	hidesData := c.isRestricted()
	if !hidesData && !c.hidesProfiles() {
		return body, nil
	}
	var access serverapi.Access
	if c.board != nil {
		access = serverapi.GetAccess(c.board)
	}
	if c.usesPublicAccess && !access.Public {
		return nil, c.checkPermission()
	}
	return filterPublicFields(body, access.PublicFields, hidesData)
}

// hidesProfiles reports whether a key without access to profiles has requested them.
func (c *requestContext) hidesProfiles() bool {
	return c.caller != nil && c.caller.Profiles == laurel.ProfilesNone && c.paramValue(paramProfiles).boolean
}

// filterPublicFields reduces every "profile" object in input, and with filtersData every "data" object, to
// publicFields, and removes an object that becomes empty. A byte search for the two names is sufficient, because a quote inside a JSON string is
// always escaped.
func filterPublicFields(input []byte, publicFields []string, filtersData bool) ([]byte, error) {
	var output []byte
	var decoder *jsontext.Decoder
	for offset := 0; ; {
		matchIndex := bytes.Index(input[offset:], []byte(`":{`))
		if matchIndex < 0 && output == nil {
			return input, nil
		} else if matchIndex < 0 {
			return append(output, input...), nil
		}
		offset += matchIndex + len(`":`)
		prefix := input[:offset]
		isData := bytes.HasSuffix(prefix, []byte(`"data":`))
		if isData && !filtersData {
			// Skip the whole object, which may have a field of its own called "profile".
			data, err := jsontext.NewDecoder(bytes.NewBuffer(input[offset:]), syntaxOnlyOptions).ReadValue()
			if err != nil {
				return nil, err
			}
			offset += len(data)
			continue
		}
		if !isData && !bytes.HasSuffix(prefix, []byte(`"profile":`)) {
			continue
		}
		if output == nil {
			output, decoder = make([]byte, 0, len(input)), new(jsontext.Decoder)
		}
		output = append(output, prefix...)
		nameStart, objectStart := bytes.LastIndexByte(output[:len(output)-len(`":`)], '"'), len(output)
		var err error
		if output, input, err = jsonfilter.AppendObject(output, input[offset:], publicFields, decoder); err != nil {
			return nil, err
		}
		offset = 0
		if string(output[objectStart:]) == "{}" && nameStart > 0 && output[nameStart-1] == ',' {
			output = output[:nameStart-1]
		}
	}
}

// redactBoard removes the guards from info for a restricted caller, and the signing secret for every caller.
func (c *requestContext) redactBoard(info laurel.BoardInfo) laurel.BoardInfo {
	if c.isRestricted() {
		info.Spec.Guards = nil
	} else if info.Spec.Guards != nil {
		info.Spec.Guards = new(*info.Spec.Guards)
		info.Spec.Guards.Secret = ""
	}
	return info
}

// signatureFields are the fields that a guard error names when the fingerprint check fails.
var signatureFields = []string{"fingerprint", "expires", "id"}

// redactError hides guard thresholds and store addresses from restricted and unauthenticated callers.
func (c *requestContext) redactError(err *laurel.Error) *laurel.Error {
	switch {
	case c.route == nil || c.route.role == roleNone || c.caller != nil && !c.isRestricted():
		return err
	case err.Code == laurel.ErrGuard.Code && !slices.Contains(signatureFields, err.Field):
		return err.Errorf("a guard refused the submit")
	case err.Code == laurel.ErrUnavailable.Code, err.Code == laurel.ErrOutcomeUnknown.Code:
		return err.Errorf("%s", errorCodes[err.Code].Description)
	}
	return err
}
