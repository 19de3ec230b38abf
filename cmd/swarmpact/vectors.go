package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact"
)

func vectorsCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "vectors DIR",
		Short:   "Write the golden vectors into a folder",
		Long:    "Write the golden vectors into a folder, one JSON array for each suite. The folder is created if necessary.",
		Example: "  swarmpact vectors test/vectors",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return misuse(cmd, "name one folder")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			count, err := writeVectors(args[0], force)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "wrote %d files to %s\n", count, args[0])
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace files of the same name that have other content")
	return cmd
}

// writeVectors writes nothing if that would replace a different file, unless force is set.
func writeVectors(dir string, force bool) (int, error) {
	names, err := fs.Glob(swarmpact.Testdata(), "vectors/*.json")
	if err != nil {
		return 0, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		target := filepath.Join(dir, path.Base(name))
		if files[target], err = fs.ReadFile(swarmpact.Testdata(), name); err != nil {
			return 0, err
		}
		if there, err := os.ReadFile(target); err == nil && !force && !bytes.Equal(there, files[target]) {
			return 0, fmt.Errorf("%s holds something else; pass --force to replace it", target)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	for target, data := range files {
		if err := os.WriteFile(target, data, 0o666); err != nil {
			return 0, err
		}
	}
	return len(files), nil
}
