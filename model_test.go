package laurel_test

import (
	"testing"

	"github.com/laurel/laurel/internal/testutil/laureltest"
	"github.com/laurel/laurel/internal/testutil/modeltest"
)

func TestRandomOperations_AgreeWithModel(t *testing.T) {
	env := laureltest.NewEnv(t)
	env.Clock.Set("2026-04-01T00:00:00Z")
	modeltest.Run(t, env.OpenDB(), env.OpenDB(), 108)
}
