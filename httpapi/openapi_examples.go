package httpapi

import (
	"encoding/json/jsontext"
	"time"

	"github.com/laurel/laurel"
)

// These values appear in the examples of several routes.
var (
	exampleSpec  = laurel.Spec{Op: laurel.Add, Periods: []string{"week", "all"}}
	exampleBoard = func() laurel.BoardInfo {
		spec, _ := exampleSpec.Complete() // a test verifies that a server accepts this spec
		return laurel.BoardInfo{Name: "points", Spec: spec}
	}()

	// exampleTime is the Monday on which examplePeriod starts.
	exampleTime     = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	examplePeriod   = laurel.Period{ID: "2026-W10", Start: exampleTime, End: exampleTime.AddDate(0, 0, 7)}
	exampleData     = jsontext.Value(`{"car":"red"}`)
	exampleEntry    = laurel.Entry{Rank: 1, Member: "ada", Score: laurel.Int(150), Time: exampleTime.Add(10 * time.Hour), Data: exampleData}
	exampleStanding = laurel.Standing{Entry: exampleEntry, Period: examplePeriod, Total: 2, TopPercent: 50}

	exampleKey = laurel.Key{
		ID: "k3vq7mzd2xha", MadeBy: laurel.AdminKeyID, Created: exampleTime,
		KeySpec: laurel.KeySpec{Name: "game server", Role: laurel.RoleWrite, Boards: []string{"points"}},
	}
)
