package archive

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// extractSingleStatement returns query without its trailing semicolon and any comments after it. It rejects an
// empty query and multiple statements.
func (d *dialect) extractSingleStatement(query string) (string, error) {
	query += "\n"
	for _, token := range d.tokenPattern.FindAllStringIndex(query, -1) {
		if query[token[0]] != ';' {
			continue
		}
		rest := d.tokenPattern.ReplaceAllStringFunc(query[token[0]:], func(token string) string {
			if strings.Contains(";-/#", token[:1]) {
				return ""
			}
			return token
		})
		if strings.TrimSpace(rest) != "" {
			return "", errors.New("the query has several statements; use one SELECT")
		}
		query = query[:token[0]]
		break
	}
	if strings.TrimSpace(query) == "" {
		return "", errors.New("the query is empty; specify one such as SELECT id AS member, points AS score FROM users")
	}
	return query, nil
}

// findColumn returns the index of the column called name, preferring an exact match to a case-insensitive one. It
// returns -1 if there is no match and required is false.
func findColumn(columns []sourceColumn, name string, required bool) (int, error) {
	var exact, caseInsensitive []int
	names := make([]string, len(columns))
	for i, column := range columns {
		if names[i] = strconv.Quote(column.name); column.name == name {
			exact = append(exact, i)
		} else if strings.EqualFold(column.name, name) {
			caseInsensitive = append(caseInsensitive, i)
		}
	}
	switch matches := slices.Concat(exact, caseInsensitive); {
	case len(exact) == 1 || len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return -1, fmt.Errorf("the source's query has more than one column %q; rename the others with AS", name)
	case required:
		return -1, fmt.Errorf("the source's query has no column %q, only %s; name one with AS", name, strings.Join(names, ", "))
	}
	return -1, nil
}

// Each member condition compares in the column's own type, so that the database can use the column's index.

// buildSQLiteMemberCondition tries every storage class, because any SQLite column can hold any of them.
func buildSQLiteMemberCondition(column, _, member string) (string, []any) {
	args := []any{member, []byte(member)}
	if n, err := strconv.ParseInt(member, 10, 64); err == nil {
		args = append(args, n)
	}
	return column + " IN (" + repeatWithCommas("?", len(args)) + ")", args
}

var (
	uuidPattern    = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	numericPattern = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
)

func buildPostgresMemberCondition(column, typeName, member string) (string, []any) {
	representable := true
	switch typeName {
	case "INT2", "INT4", "INT8":
		_, err := strconv.ParseInt(member, 10, 64)
		typeName, representable = "INT8", err == nil
	case "NUMERIC":
		representable = numericPattern.MatchString(member)
	case "UUID":
		representable = uuidPattern.MatchString(member)
	case "BPCHAR":
	case "BYTEA":
		return column + " = $1", []any{[]byte(member)}
	default:
		column, typeName = "CAST("+column+" AS TEXT)", "TEXT" // a no-op for a text column
	}
	if !representable {
		return "", nil
	}
	return column + " = CAST(CAST($1 AS TEXT) AS " + typeName + ")", []any{member}
}

// buildMySQLMemberCondition inlines member as a decimal or hexadecimal literal. MariaDB does not push a parameter
// down into a subquery with GROUP BY, and would aggregate the whole table.
func buildMySQLMemberCondition(column, typeName, member string) (string, []any) {
	switch {
	case !strings.HasSuffix(typeName, "INT") && typeName != "DECIMAL":
		return fmt.Sprintf("%s = _utf8mb4 X'%x'", column, member), nil
	case numericPattern.MatchString(member):
		return column + " = " + member, nil
	}
	return "", nil
}
