package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
	"github.com/laurel/laurel/laureltype"
)

// confirmOnTerminal asks question and reports whether the user answered yes before ctx was done. If standard
// input is not a terminal, it returns true without asking.
func (a *app) confirmOnTerminal(ctx context.Context, question string) bool {
	if !output.IsTerminal(a.stdin) {
		return true
	}
	fmt.Fprint(a.printer.Stderr, table.Escape(question), " [y/N] ")
	responses := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		responses <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case response := <-responses:
		return response == "y" || response == "yes"
	case <-ctx.Done():
		return false
	}
}

// retryForcedIfConfirmed calls change. If that needs force, and the user confirms it on a terminal, it calls
// change again with force.
func (a *app) retryForcedIfConfirmed(ctx context.Context, force bool, change func(force bool) error) error {
	err := change(force)
	if !errors.Is(err, laurel.ErrSpecConflict) {
		return err
	}
	risk, needsForce := strings.CutSuffix(err.Error(), "; "+laureltype.ForceHint)
	switch {
	case !needsForce:
		return err
	case output.IsTerminal(a.stdin) && a.confirmOnTerminal(ctx, risk+". Continue?"):
		return change(true)
	}
	return laurel.ErrSpecConflict.Errorf("%s; pass --force to accept that", risk)
}
