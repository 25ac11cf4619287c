package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

// completionTimeout prevents a locked or unreachable store from blocking the shell.
const completionTimeout = 2 * time.Second

func (a *app) completeBoardName(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var names []cobra.Completion
	err := settings.Apply(cmd, a.getenv)
	if err == nil {
		err = a.connector.WithClient(ctx, func(c *client.Client) error {
			boards, err := c.Boards(ctx)
			for _, board := range boards {
				names = append(names, board.Name)
			}
			return err
		})
	}
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
