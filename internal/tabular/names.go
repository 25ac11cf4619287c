package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// NormalizeName lowercases a column name, trims it, and joins its words with underscores.
func NormalizeName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return unicode.IsSpace(r) || r == '_' || r == '-' || r == '\uFEFF'
	})
	return strings.Join(words, "_")
}

// FindColumns returns the indexes of the columns equal to name or, if there are none, of those equal to it after
// NormalizeName.
func FindColumns(columns []string, name string) (found []int) {
	exact, normalized := slices.Contains(columns, name), NormalizeName(name)
	for i, column := range columns {
		if column == name || !exact && normalized != "" && NormalizeName(column) == normalized {
			found = append(found, i)
		}
	}
	return found
}

// FormatNames returns names as a quoted, comma-separated list for an error message.
func FormatNames(names []string) string {
	const maxListed = 30
	var quoted []string
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > maxListed {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return cmp.Or(strings.Join(quoted, ", "), "none")
}
