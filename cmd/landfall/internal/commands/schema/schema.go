// Package schema has `landfall schema`, which prints JSON Schemas for editors. `make docs` generates them from
// the Go types that the files are read into, and from their comments.
package schema

import (
	_ "embed"

	"github.com/spf13/cobra"
)

var (
	//go:embed manifest.schema.json
	manifestSchema []byte
	//go:embed test.schema.json
	testSchema []byte
)

// Command gives `landfall schema`.
func Command() *cobra.Command {
	var ofTests bool
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of manifests, for an editor",
		Long: `Print a JSON Schema of every kind of manifest that Landfall reads, with a description of each field.
An editor that uses yaml-language-server then completes fields, explains them and marks mistakes.
Save the schema, and name it on the first line of a manifest:

  # yaml-language-server: $schema=landfall.schema.json`,
		Example: `  landfall schema > landfall.schema.json
  landfall schema --test > landfall-test.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text := manifestSchema
			if ofTests {
				text = testSchema
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
	cmd.Flags().BoolVar(&ofTests, "test", false, "print the schema of *.test.yaml files")
	return cmd
}
