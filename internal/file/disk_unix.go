//go:build linux || darwin

package file

import "syscall"

// diskIsFull reports whether the blobs are in a folder with less than a twentieth
// of its disk free, and less than a gibibyte.
func (s *Store) diskIsFull() bool {
	var disk syscall.Statfs_t
	if s.Folder == "" || syscall.Statfs(s.Folder, &disk) != nil {
		return false
	}
	return disk.Bavail < min(disk.Blocks/20, 1<<30/uint64(disk.Bsize))
}
