package flags

import (
	"github.com/spf13/pflag"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
)

// Limits holds the resource and rate limits. A zero value selects the library's default.
type Limits struct {
	Caps laurel.Caps
	API  httpapi.Config
}

// RegisterCaps adds the limits that also apply to a command that opens the store directly. hidden omits them from
// the help text.
func (f *Limits) RegisterCaps(flagSet *pflag.FlagSet, hidden bool) {
	caps := pflag.NewFlagSet("", pflag.ContinueOnError)
	caps.Var(countValue{&f.Caps.Boards}, "max-boards", "the maximum number of boards (default 100000)")
	caps.Var(countValue{&f.Caps.Scopes}, "max-scopes", "the maximum number of open scopes per board (default 100000)")
	caps.Var(countValue{&f.Caps.Reviews}, "max-reviews", "the maximum number of pending reviews per board (default 10000)")
	caps.Var(countValue{&f.Caps.Nesting}, "max-nesting", "the maximum nesting depth of data and profiles (default 16)")
	caps.Var(sizeValue{&f.API.MaxImportBytes}, "max-import", "the maximum size of an imported file (default 4GiB)")
	caps.VisitAll(func(flag *pflag.Flag) { flag.Hidden = hidden })
	flagSet.AddFlagSet(caps)
}

// RegisterServerLimits adds all the limits, for a server.
func (f *Limits) RegisterServerLimits(flagSet *pflag.FlagSet) {
	f.RegisterCaps(flagSet, false)
	flagSet.Var(countValue{&f.Caps.Watchers}, "max-watchers", "the maximum number of live streams (default 20000)")
	flagSet.Var(sizeValue{&f.API.MaxBodyBytes}, "max-body", "the maximum size of a single-item request body (default 128KiB)")
	flagSet.Var(sizeValue{&f.API.MemoryBudgetBytes}, "memory-budget", "the memory that large requests and responses share (default 192MiB)")
	flagSet.Var(sizeValue{&f.API.MaxBatchBytes}, "max-batch", "the maximum size of a batch request body (default 64MiB)")
	flagSet.Var(rateValue{&f.API.KeyLimit}, "key-rate", "requests per second for each key except the admin key, as RATE, RATE:BURST or off (default off)")
	flagSet.Var(rateValue{&f.API.PlayerLimit}, "player-rate", "requests per second for each player, as RATE, RATE:BURST or off (default 10:50)")
	flagSet.Var(rateValue{&f.API.AnonymousLimit}, "anonymous-rate", "requests per second for each IP address that sends no key, as RATE, RATE:BURST or off (default 20:100)")
	flagSet.StringSliceVar(&f.API.CORSOrigins, "cors-origin", nil, "an `origin`, like https://game.example, whose pages may call the API; * allows all")
	flagSet.Var(&networksValue{&f.API.TrustedProxies}, "trusted-proxy", "an IP address or a network, like 10.0.0.0/8, whose X-Forwarded-For header is trusted")
}
