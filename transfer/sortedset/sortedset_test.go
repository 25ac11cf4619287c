package sortedset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The output of Read is hashed into stored import fingerprints.
func TestAppendJSONString_KeepsStoredEncoding(t *testing.T) {
	for text, expected := range map[string]string{
		"é<&>\u2028\"\n\x01": `"é\u003c\u0026\u003e\u2028\"\n\u0001"`,
		"<\xe2\x80\uFFFD":    "\xff" + `"\u003c\ufffd\ufffd` + "\uFFFD\"",
	} {
		assert.Equal(t, expected, string(appendJSONString(nil, text)))
	}
}
