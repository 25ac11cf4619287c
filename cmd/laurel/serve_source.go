package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
)

// withSourceFeatures adds the source flags, --read-through and --flush to the serve command.
func (a *app) withSourceFeatures(serve *cobra.Command) *cobra.Command {
	f, runCommand := &a.connector.Store, serve.RunE
	serve.Flags().BoolVar(&f.ReadThrough, "read-through", false, "load a member who is missing from a board from --source, before their submit is applied")
	schedules := serve.Flags().StringArray("flush", nil, "flush a board to laurel_standings on a `schedule`: 'BOARD every=1m top=100 period=month scope=jp'; repeatable")
	serve.RunE = func(cmd *cobra.Command, args []string) error {
		if f.ReadThrough && !f.Source.IsSet() {
			return flags.UsageErrorf("--read-through requires a source; pass --source and --query")
		}
		for _, text := range *schedules {
			schedule, err := parseFlushSchedule(text)
			if err != nil {
				return flags.UsageErrorf("--flush %q: %w; use a value like 'points every=1m top=100 period=month scope=jp'", text, err)
			}
			f.Flushes = append(f.Flushes, schedule)
		}
		return runCommand(cmd, args)
	}
	return a.withSourceFlags(serve)
}

// parseFlushSchedule parses a --flush value. The scope extends to the end of text, because a scope can contain any
// character.
func parseFlushSchedule(text string) (s laurel.FlushSchedule, err error) {
	s.Every = time.Minute
	text, s.Scope, _ = strings.Cut(text, " scope=")
	if strings.Contains(s.Scope, " every=") || strings.Contains(s.Scope, " top=") || strings.Contains(s.Scope, " period=") {
		return s, errors.New("the scope must come last")
	}
	s.Board, text, _ = strings.Cut(strings.TrimSpace(text), " ")
	for option := range strings.FieldsSeq(text) {
		var ok bool
		switch name, value, _ := strings.Cut(option, "="); name {
		case "every":
			s.Every, err = time.ParseDuration(value)
			ok = err == nil && s.Every >= time.Second
		case "top":
			s.Top, err = strconv.Atoi(value)
			ok = err == nil && s.Top > 0
		case "period":
			s.Period, ok = value, value != ""
		}
		if !ok {
			return s, fmt.Errorf("%q is not every=DURATION (1s or more), top=N, period=KIND or scope=SCOPE", option)
		}
	}
	return s, nil
}
