package client

import (
	"fmt"
	"net/url"
)

// setNonZero sets the parameter name unless value is the zero value, which selects the server's default.
func setNonZero[T comparable](query url.Values, name string, value T) {
	if value != *new(T) {
		query.Set(name, fmt.Sprint(value))
	}
}

// buildListQuery returns the pagination parameters of a list request.
func buildListQuery(limit int, cursor string) url.Values {
	query := url.Values{}
	setNonZero(query, "limit", limit)
	setNonZero(query, "cursor", cursor)
	return query
}
