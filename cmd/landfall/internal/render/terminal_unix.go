//go:build unix

package render

import "os"

func supportsEscapes(*os.File) bool { return os.Getenv("TERM") != "dumb" }
