//go:build unix

package disk

import (
	"errors"
	"syscall"
)

// SpaceAt measures the file system that has a directory.
func SpaceAt(dir string) Space {
	var stat syscall.Statfs_t
	if syscall.Statfs(dir, &stat) != nil {
		return Space{}
	}
	block := int64(stat.Bsize) //nolint:unconvert // its type differs between systems
	return Space{Free: int64(stat.Bavail) * block, Total: int64(stat.Blocks) * block}
}

// IsFull reports whether a file could not be written for lack of room.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
