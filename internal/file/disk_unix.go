//go:build linux || darwin

package file

import "syscall"

// diskIsFull reports whether the blobs are in a folder with less than a twentieth
// of its disk free. That counts as at least 16 MiB, and at most a gibibyte.
func (s *Store) diskIsFull() bool {
	var disk syscall.Statfs_t
	if s.Folder == "" || syscall.Statfs(s.Folder, &disk) != nil {
		return false
	}
	block := uint64(disk.Bsize)
	return disk.Bavail*block < min(max(disk.Blocks*block/20, 16<<20), 1<<30)
}
