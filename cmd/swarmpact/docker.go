package main

import "github.com/spf13/cobra"

func dockerCommands() []*cobra.Command { return nil }
