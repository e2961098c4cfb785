package worker

import (
	"time"

	"golang.org/x/sys/windows"
)

// cpuTime is how much this process has used.
func cpuTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // A process may always ask about itself.
	return span(kernel) + span(user)
}

// span reads a Filetime that is a length of time, in units of 100 ns.
func span(t windows.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 + time.Duration(t.LowDateTime)) * 100
}
