package proc

import (
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// exitKilled is the code of a killed process, as it is on Unix.
const exitKilled = 137

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST.
const attributeJobList = 0x2000D

// Job is a Job Object: processes and all that they start, which none of them can leave. Windows
// kills them if this process dies.
type Job struct {
	handle windows.Handle
}

// NewJob returns an empty job.
func NewJob() (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// Without the second, a crash would wait for somebody to close an error dialog.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(handle)
		return nil, os.NewSyscallError("SetInformationJobObject", err)
	}
	return &Job{handle: handle}, nil
}

// Command is a process to start. An empty Env or Dir means that of this process.
type Command struct {
	Program string
	Line    string
	Env     []string
	Dir     string
	// Streams are its standard input, output and error.
	Streams [3]*os.File
}

// Start creates a process that is in the job from its first instant. It gets a console of its own,
// with no window, so that a Ctrl-C for it reaches nobody else.
func (j *Job) Start(c Command) (*Process, error) {
	var streams [3]windows.Handle
	for i, file := range c.Streams {
		self := windows.CurrentProcess()
		if err := windows.DuplicateHandle(self, windows.Handle(file.Fd()), self, &streams[i], 0, true, windows.DUPLICATE_SAME_ACCESS); err != nil {
			return nil, os.NewSyscallError("DuplicateHandle", err)
		}
		defer func() { _ = windows.CloseHandle(streams[i]) }()
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return nil, err
	}
	defer attributes.Delete()
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&streams), unsafe.Sizeof(streams)); err != nil {
		return nil, os.NewSyscallError("UpdateProcThreadAttribute", err)
	}
	if err := attributes.Update(attributeJobList, unsafe.Pointer(&j.handle), unsafe.Sizeof(j.handle)); err != nil {
		return nil, os.NewSyscallError("UpdateProcThreadAttribute", err)
	}
	startup := windows.StartupInfoEx{
		StartupInfo:             windows.StartupInfo{Flags: windows.STARTF_USESTDHANDLES, StdInput: streams[0], StdOutput: streams[1], StdErr: streams[2]},
		ProcThreadAttributeList: attributes.List(),
	}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	const flags = windows.EXTENDED_STARTUPINFO_PRESENT | windows.CREATE_UNICODE_ENVIRONMENT | windows.CREATE_NO_WINDOW
	var info windows.ProcessInformation
	err = windows.CreateProcess(wide(c.Program), wide(c.Line), nil, nil, true, flags, environmentBlock(c.Env), wide(c.Dir), &startup.StartupInfo, &info)
	if err != nil {
		return nil, err
	}
	_ = windows.CloseHandle(info.Thread)
	return &Process{id: info.ProcessId, handle: info.Process}, nil
}

// Kill ends every process of the job.
func (j *Job) Kill() {
	_ = windows.TerminateJobObject(j.handle, exitKilled)
}

// Close kills the job's processes, and waits until they have closed their files.
func (j *Job) Close() {
	for deadline := time.Now().Add(killTimeout); j.active() > 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		j.Kill()
	}
	if j.active() > 0 {
		survived.Store(true)
	}
	_ = windows.CloseHandle(j.handle)
}

var survived atomic.Bool

// HasSurvivors reports whether any process has outlived the closing of its job.
func HasSurvivors() bool { return survived.Load() }

func (j *Job) active() uint32 {
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	_ = windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return accounts.active
}

// wide returns text as Windows takes it, and nil for none.
func wide(text string) *uint16 {
	if text == "" {
		return nil
	}
	return &utf16.Encode([]rune(text + "\x00"))[0]
}

func environmentBlock(env []string) *uint16 {
	if len(env) == 0 {
		return nil
	}
	return wide(strings.Join(env, "\x00") + "\x00")
}
