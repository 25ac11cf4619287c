package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set with -ldflags "-X main.release=v1.2.3".
var release string

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func (a *app) newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  laurel version",
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.printer.Stdout, "laurel %s %s %s/%s\n", getVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
