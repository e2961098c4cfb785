package spec

// Limits that hold while a workflow runs. docs/reference/limits.md states them for users.
const (
	// MaxLoopWidth is the most items that one loop may have.
	MaxLoopWidth = 100_000
	// MaxCallDepth is how deep templates may call each other.
	MaxCallDepth = 100
	// MaxNodes is the most nodes that one workflow may have.
	MaxNodes = 500_000
	// MaxRunValues is the most bytes of parameters, results and loop items in one workflow. A large
	// value counts once, however many nodes have it.
	MaxRunValues = 256 << 20
)

// Limits on a file that is loaded.
const (
	// MaxFileSize is the most bytes that a file may have.
	MaxFileSize = 16 << 20
	// MaxNesting is how deep lists and mappings may lie inside each other.
	MaxNesting = 100
	// MaxValues is the most scalars, lists and mappings in a file once its aliases are expanded.
	MaxValues = 1_000_000
	// MaxExpandedSize is the most bytes of text in a file once its aliases are expanded.
	MaxExpandedSize = 2 * MaxFileSize
	// MaxProblems is the most errors, and the most warnings, that one check reports.
	MaxProblems = 200
)
