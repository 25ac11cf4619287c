package boardcopy_test

import (
	"testing"

	"github.com/laurel/laurel/internal/testutil/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }
