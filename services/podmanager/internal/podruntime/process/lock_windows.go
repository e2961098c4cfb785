package process

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// holdLock returns the file open for writing, which is the lock. Unlike LockFile's, it lasts while
// any process has that handle.
func holdLock(path string) (*os.File, error) {
	return openAgainstWriters(path, windows.GENERIC_WRITE, windows.OPEN_ALWAYS)
}

func isLocked(path string) (bool, error) {
	file, err := openAgainstWriters(path, windows.GENERIC_READ, windows.OPEN_EXISTING)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, file.Close()
}

// openAgainstWriters fails while the file is open for writing. A child can be given the handle.
func openAgainstWriters(path string, access, disposition uint32) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	inheritable := windows.SecurityAttributes{InheritHandle: 1}
	inheritable.Length = uint32(unsafe.Sizeof(inheritable))
	handle, err := windows.CreateFile(name, access, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, &inheritable, disposition, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
