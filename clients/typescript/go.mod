// This file keeps Go's tools out of node_modules, where a package may ship .go files.
module github.com/laurel/laurel/clients/typescript

go 1.27.0
