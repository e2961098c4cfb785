package proc

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// consoleTimeout is how long a process that has just started may take to get its console.
const consoleTimeout = time.Second

var (
	kernel32              = windows.NewLazySystemDLL("kernel32.dll")
	attachConsole         = kernel32.NewProc("AttachConsole")
	setConsoleCtrlHandler = kernel32.NewProc("SetConsoleCtrlHandler")
)

// Init makes this process and those that it starts receive Ctrl-C. They would ignore it if any
// ancestor began a process group.
func Init() error {
	_, _, _ = setConsoleCtrlHandler.Call(0, 0) // With no console there is nothing to undo.
	return nil
}

// Interrupts delivers the console events that would otherwise end this process.
func Interrupts() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	return signals
}

// SignalName names the console events that Go delivers as s.
func SignalName(s os.Signal) string {
	if s == os.Interrupt {
		return "Ctrl-C"
	}
	return "shutdown event"
}

// Interrupt sends Ctrl-C to the console of the process with that ID. The caller must have no console.
func Interrupt(pid string) error {
	id, err := strconv.ParseUint(pid, 10, 31)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(consoleTimeout); ; time.Sleep(20 * time.Millisecond) {
		attached, _, err := attachConsole.Call(uintptr(id))
		if attached != 0 {
			return os.NewSyscallError("GenerateConsoleCtrlEvent", windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0))
		}
		if time.Now().After(deadline) {
			return os.NewSyscallError("AttachConsole", err)
		}
	}
}
