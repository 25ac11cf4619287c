// Package suggest builds the "did you mean" suffix of error messages about mistyped names.
package suggest

import (
	"strings"

	"github.com/spf13/cobra"
)

const maxSuggestions = 3

// FormatSuffix returns a message suffix that offers the first maxSuggestions candidates, each preceded by
// prefix. It returns "" if there are none.
func FormatSuffix(prefix string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	return "; did you mean " + prefix + strings.Join(candidates[:min(maxSuggestions, len(candidates))], " or "+prefix) + "?"
}

// FindSimilar returns the names that start with input or are within an edit distance of 2 from it. It uses
// cobra's algorithm for command names.
func FindSimilar(input string, names []string) []string {
	// A distance of 2 would match almost any name to a short input.
	parent := cobra.Command{SuggestionsMinimumDistance: min(2, (len(input)-1)/2)}
	for _, name := range names {
		parent.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	return parent.SuggestionsFor(input)
}
