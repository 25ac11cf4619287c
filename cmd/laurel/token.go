package main

import (
	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

func (a *app) newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Create and revoke player tokens",
		Example: "  laurel token create ada --board points",
	}
	cmd.AddCommand(a.newTokenCreateCommand(), a.newTokenRevokeCommand())
	return cmd
}

func (a *app) newTokenCreateCommand() *cobra.Command {
	var spec laurel.TokenSpec
	cmd := &cobra.Command{
		Use:     "create MEMBER",
		Short:   "Create a token for one player's client",
		Long:    "Create a token that can read its boards and, if a board's spec has guards.players, submit only as this member.",
		Example: "  laurel token create ada --board points --scope jp --ttl 12h",
	}
	cmd.Flags().StringSliceVar(&spec.Boards, "board", nil, "a `board` that the token can access; repeatable")
	cmd.Flags().StringArrayVar(&spec.Scopes, "scope", nil, "a `scope` that it may submit to; repeatable")
	cmd.Flags().StringVar((*string)(&spec.TTL), "ttl", "1h", "its lifetime, a `duration` from 1s to 30d")
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if spec.Member = args[0]; len(spec.Boards) == 0 {
			return flags.UsageErrorf("--board is missing; specify the boards that the token is for")
		}
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			token, err := c.CreateToken(cmd.Context(), spec)
			if err != nil {
				return err
			}
			a.printer.Messagef("This token is valid until %s.", token.Expires.Format(output.TimeLayout))
			return a.printer.PrintSecret(*format, token, token.Token)
		})
	}
	return cmd
}

func (a *app) newTokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke",
		Short:   "Revoke all the tokens that a key has created",
		Long:    "Revoke all the tokens that --key has created so far or, on a data directory or Redis, those of the servers' admin keys.",
		Example: "  laurel token revoke",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.connector.WithClient(cmd.Context(), func(c *client.Client) error { return c.RevokeTokens(cmd.Context()) })
			if err == nil {
				a.printer.Messagef("Revoked this key's tokens. Every server rejects them within a second.")
			}
			return err
		},
	}
}
