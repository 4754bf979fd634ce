//go:build !linux && !darwin

package file

func (*Store) diskIsFull() bool { return false }
