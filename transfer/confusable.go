package transfer

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxTrackedNames bounds the cost of a confusableDetector on a large file.
const maxTrackedNames = 10_000

// A confusableDetector finds, among a file's first members or scopes, two names that differ only in case, spacing,
// Unicode form or a trailing period. Names are compared bytewise, so they remain distinct, but the report warns
// about them.
type confusableDetector struct {
	seen             map[string]struct{}
	nameByNormalized map[string]string
	pair             [2]string
}

func (d *confusableDetector) observe(name string) {
	if d.pair[0] != "" || len(d.seen) == maxTrackedNames || name == "" {
		return
	}
	if _, seen := d.seen[name]; seen {
		return
	} else if d.seen == nil {
		d.seen, d.nameByNormalized = map[string]struct{}{}, map[string]string{}
	}
	name = strings.Clone(name[:min(len(name), 512)])
	normalized := strings.Join(strings.Fields(strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")), " ")
	if other, found := d.nameByNormalized[normalized]; found && other != name {
		d.pair = [2]string{other, name}
	}
	d.seen[name], d.nameByNormalized[normalized] = struct{}{}, name
}

func (d *confusableDetector) appendNote(notes []string, noun string) []string {
	if d.pair[0] == "" {
		return notes
	}
	return append(notes, fmt.Sprintf("The %s %+.40q and %+.40q look alike, but are kept distinct. If they are the same, spell them identically.", noun, d.pair[0], d.pair[1]))
}
