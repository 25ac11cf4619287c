package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// computeSubject returns laurel.Import.Subject, which identifies the file and its member and number columns. The
// result is stored, so its format must not change.
func (j *importJob) computeSubject() string {
	subject := fmt.Sprintf("%x %d", j.table.Sum(), j.bindings.member.columnIndex)
	for _, binding := range j.bindings.numbers {
		subject += fmt.Sprintf(" %q %d %q", binding.field, binding.columnIndex, binding.constant)
	}
	return subject
}

// computeFingerprint hashes the file, the spooled rows and the formats of their columns. Equivalent options
// produce the same fingerprint. The result is stored, so the hashed bytes must not change.
func (j *importJob) computeFingerprint() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%x %x", j.table.Sum(), j.spool.Sum())
	for _, binding := range j.bindings.all {
		fmt.Fprintf(sum, " %q %q", binding.field, binding.constant)
	}
	for _, binding := range j.bindings.numbers {
		fmt.Fprintf(sum, " %c", binding.format.Separator)
	}
	fmt.Fprintf(sum, " %q %q", j.analysis.timeParser.Order, j.analysis.timeParser.NumericFormat)
	return hex.EncodeToString(sum.Sum(nil))
}
