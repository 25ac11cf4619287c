package flags

import (
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestSpec_HasFlagForEveryField(t *testing.T) {
	cmd := &cobra.Command{}
	new(Spec).Register(cmd)
	for field := range reflect.TypeFor[laurel.Spec]().Fields() {
		name, _, _ := strings.Cut(strings.ReplaceAll(field.Tag.Get("json"), "_", "-"), ",")
		require.True(t, cmd.Flag(name) != nil || cmd.Flag(strings.TrimSuffix(name, "s")) != nil, "no flag sets %s", field.Name)
	}
}

func TestSpec_HasDecimalsDistinguishesZeroFromUnset(t *testing.T) {
	for _, test := range []struct {
		args, stdin string
		expected    bool
	}{
		{"--op add", "", false},
		{"--decimals 0", "", true},
		{"--spec -", `{"op":"add"}`, false},
		{"--spec -", `{"decimals":0}`, true},
		{"--spec -", `{"name":"points","spec":{"decimals":0}}`, true},
	} {
		var specFlags Spec
		cmd := &cobra.Command{}
		specFlags.Register(cmd)
		cmd.SetIn(strings.NewReader(test.stdin))
		require.NoError(t, cmd.ParseFlags(strings.Fields(test.args)))
		_, err := specFlags.BuildSpec(laurel.Spec{})
		require.NoError(t, err)
		require.Equal(t, test.expected, specFlags.HasDecimals(), "%+v", test)
	}
}
