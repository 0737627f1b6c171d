package file

import (
	"os"
	"syscall"
)

// create lets others rename and delete the file while it is open, which os.Open does not.
func create(path string, access, mode uint32) (*os.File, error) {
	const share = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	var handle syscall.Handle
	name, err := syscall.UTF16PtrFromString(path)
	if err == nil {
		handle, err = syscall.CreateFile(name, access, share, nil, mode, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func openShared(path string) (*os.File, error) {
	return create(path, syscall.GENERIC_READ, syscall.OPEN_EXISTING)
}

// openToAppend leaves the caller to seek the end, as a handle that can only append cannot truncate.
func openToAppend(path string) (*os.File, error) {
	return create(path, syscall.GENERIC_READ|syscall.GENERIC_WRITE, syscall.OPEN_ALWAYS)
}

// numberOf returns what stays with a file when it is renamed, or 0.
func numberOf(f *os.File) uint64 {
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) != nil {
		return 0
	}
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
}
