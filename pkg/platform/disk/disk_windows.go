package disk

import (
	"errors"

	"golang.org/x/sys/windows"
)

// SpaceAt measures the file system that has a directory.
func SpaceAt(dir string) Space {
	var free, total uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, &total, nil) != nil {
		return Space{}
	}
	return Space{Free: int64(free), Total: int64(total)}
}

// IsFull reports whether a file could not be written for lack of room.
func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
