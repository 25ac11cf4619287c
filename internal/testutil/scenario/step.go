package scenario

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Step is a request and its expected response. By default any 2xx response passes.
//
// A path is relative to the scenario's board unless it starts with /v1/. In a path or body, $board expands to the
// board's name, and $next, $prev, $key, $token, $id and $review to the most recent value in a response.
type Step struct {
	method, path, body string
	caller             string
	headers            []string // alternating names and values

	expectedStatus int
	expectedJSON   []string
}

// NewStep returns a step that sends a request with the admin key.
func NewStep(method, path, body string) Step {
	return Step{method: method, path: path, body: body, caller: "admin"}
}

// Get sends a GET request.
func Get(path string) Step { return NewStep(http.MethodGet, path, "") }

// Post sends a POST request.
func Post(path, body string) Step { return NewStep(http.MethodPost, path, body) }

// Put sends a PUT request with no body.
func Put(path string) Step { return NewStep(http.MethodPut, path, "") }

// Delete sends a DELETE request.
func Delete(path string) Step { return NewStep(http.MethodDelete, path, "") }

// PutSpec creates the board, or replaces its spec.
func PutSpec(spec string) Step { return NewStep(http.MethodPut, "", spec) }

// Submit submits score, which is a JSON number or an object of column values. fields are additional JSON
// object members, such as `"id":"a"`.
func Submit(member, score string, fields ...string) Step {
	name := "score"
	if strings.HasPrefix(score, "{") {
		name = "values"
	}
	fields = append([]string{fmt.Sprintf(`"member":%q,%q:%s`, member, name, score)}, fields...)
	return Post("/scores", "{"+strings.Join(fields, ",")+"}")
}

// SubmitBatch submits items, each a JSON object, as one batch.
func SubmitBatch(items ...string) Step {
	return Post("/scores/batch", `{"scores":[`+strings.Join(items, ",")+"]}")
}

// SubmitTenMembers submits p1 100, p2 90, and so on down to p10 10.
func SubmitTenMembers() Step {
	var items []string
	for i := range 10 {
		items = append(items, fmt.Sprintf(`{"member":"p%d","score":%d}`, i+1, 100-10*i))
	}
	return SubmitBatch(items...)
}

// AsCaller selects the credential: "anonymous" for none, or "key" or "token" for the most recent one in a response.
func (s Step) AsCaller(caller string) Step {
	s.caller = caller
	return s
}

// WithHeader adds a header to the request.
func (s Step) WithHeader(name, value string) Step {
	s.headers = append(slices.Clip(s.headers), name, value)
	return s
}

// ExpectStatus sets the expected HTTP status.
func (s Step) ExpectStatus(status int) Step {
	s.expectedStatus = status
	return s
}

// ExpectJSON expects a response body that contains expected. Objects match on the expected fields only, arrays
// element by element, and numbers by their exact text. null also matches an absent field.
func (s Step) ExpectJSON(expected string) Step {
	s.expectedJSON = append(slices.Clip(s.expectedJSON), expected)
	return s
}

// ExpectError expects an error response with status and code.
func (s Step) ExpectError(status int, code string) Step {
	return s.ExpectStatus(status).ExpectJSON(fmt.Sprintf(`{"status":%d,"code":%q}`, status, code))
}

// ExpectInvalidField expects a validation error for field.
func (s Step) ExpectInvalidField(field string) Step {
	return s.ExpectError(http.StatusUnprocessableEntity, "invalid").ExpectJSON(fmt.Sprintf(`{"field":%q}`, field))
}

// ExpectEntries expects exactly these entries, each written as "rank member score".
func (s Step) ExpectEntries(rows ...string) Step {
	entries := make([]string, len(rows))
	for i, row := range rows {
		cells := strings.Fields(row)
		entries[i] = fmt.Sprintf(`{"rank":%s,"member":%q,"score":%s}`, cells[0], cells[1], cells[2])
	}
	return s.ExpectJSON(`{"entries":[` + strings.Join(entries, ",") + "]}")
}

// checkResponse returns an error that describes the first expectation that the response does not meet.
func (s Step) checkResponse(status int, body []byte) error {
	if s.expectedStatus == 0 && status/100 != 2 {
		return errors.New("expected a 2xx status")
	}
	if s.expectedStatus != 0 && status != s.expectedStatus {
		return fmt.Errorf("expected status %d", s.expectedStatus)
	}
	for _, text := range s.expectedJSON {
		var expected, actual jsontext.Value
		if err := json.Unmarshal([]byte(text), &expected); err != nil {
			return fmt.Errorf("the step's expectation %s is invalid JSON: %w", text, err)
		}
		if json.Unmarshal(body, &actual) != nil || !containsJSON(actual, expected) {
			return fmt.Errorf("expected a body that contains %s", text)
		}
	}
	return nil
}

// containsJSON implements the matching rules of ExpectJSON. Both values must be valid JSON, except that actual is
// nil for an absent field.
func containsJSON(actual, expected jsontext.Value) bool {
	if actual == nil {
		return expected.Kind() == 'n'
	}
	if actual.Kind() != expected.Kind() {
		return false
	}
	switch expected.Kind() {
	case '{':
		actualFields := mustUnmarshal[map[string]jsontext.Value](actual)
		for name, value := range mustUnmarshal[map[string]jsontext.Value](expected) {
			if !containsJSON(actualFields[name], value) {
				return false
			}
		}
		return true
	case '[':
		return slices.EqualFunc(mustUnmarshal[[]jsontext.Value](actual), mustUnmarshal[[]jsontext.Value](expected), containsJSON)
	case '"':
		return mustUnmarshal[string](actual) == mustUnmarshal[string](expected)
	}
	return bytes.Equal(actual, expected)
}

func mustUnmarshal[T any](data jsontext.Value) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}
