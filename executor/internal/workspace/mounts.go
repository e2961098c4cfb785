package workspace

import (
	"os"
	"slices"
	"strings"
)

// unescapeMount undoes the kernel's spelling of a path in mountinfo.
var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// unknownMounts lists the mount points that are not among the known ones. A webhook may have put a volume
// there that outlives the pod. On other systems than Linux it finds none.
func unknownMounts(known []string) (unknown []string) {
	if len(known) == 0 {
		return nil
	}
	table, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		mount, source, _ := strings.Cut(line, " - ")
		fields := strings.Fields(mount)
		if len(fields) < 5 || strings.HasPrefix(source, "tmpfs ") { // Some runtimes give /tmp one of those.
			continue
		}
		if point := unescapeMount.Replace(fields[4]); !slices.Contains(known, point) {
			unknown = append(unknown, point)
		}
	}
	return unknown
}
