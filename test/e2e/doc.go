// Package e2e tests Laurel as it is installed and deployed: it runs the release archive, the README's commands
// and the files in deploy/ against real programs. The package contains only tests, which require a Unix system.
package e2e
